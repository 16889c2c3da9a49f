// This file reads the fields that a type declares: their places from the runtime, and their names
// and types from its metadata.
#pragma once

#include "runtimes/dotnet/coreclr/types/types.h"

struct clr_field {
    const char *name;
    struct clr_type *type;
    enum ecma_element storage; // This is ECMA_CLASS, ECMA_VALUE_TYPE or a primitive's kind.
    // The offset counts from the end of an object's header, or among its class's statics.
    uint32_t offset;
    bool is_static;
    bool per_thread;
};

// This fills in the type's fields, unless that has been done. It fails with ERROR_NOT_FOUND if they
// have no names, or no type like it has been loaded.
struct error *clr_type_load_fields(struct coreclr *clr, struct clr_type *type) MUST_CHECK;
