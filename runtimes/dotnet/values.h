// The framework's value types whose fields are not what people think of as their value.
#pragma once

#include "core/symbols/value.h"

// NULL for a structure that is shown by its fields.
const struct presentation *dotnet_presentation(const char *type_name, uint64_t size);
