// This file describes the framework's primitive types, and its value types whose fields are not
// what people think of as their value.
#pragma once

#include "core/plugin.h"

enum dotnet_primitive {
    DOTNET_BOOLEAN,
    DOTNET_CHAR,
    DOTNET_SBYTE,
    DOTNET_BYTE,
    DOTNET_INT16,
    DOTNET_UINT16,
    DOTNET_INT32,
    DOTNET_UINT32,
    DOTNET_INT64,
    DOTNET_UINT64,
    DOTNET_INTPTR,
    DOTNET_UINTPTR,
    DOTNET_SINGLE,
    DOTNET_DOUBLE,
    DOTNET_PRIMITIVE_COUNT,
};

extern const struct type dotnet_primitives[DOTNET_PRIMITIVE_COUNT];

// The result is NULL for a structure that is shown by its fields.
const struct presentation *dotnet_presentation(const char *type_name, uint64_t size);
