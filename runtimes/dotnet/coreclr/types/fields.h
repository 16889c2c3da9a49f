// The fields that a type declares: their places from the runtime, and their names and types from
// its metadata.
#pragma once

#include "runtimes/dotnet/coreclr/types/types.h"

struct clr_field {
    const char *name;
    struct clr_type *type;
    enum ecma_element storage; // ECMA_CLASS, ECMA_VALUE_TYPE or a primitive's kind
    uint32_t offset;           // after an object's header, or among its class's statics
    bool is_static;
    bool per_thread;
};

// Fills in the type's fields, unless that has been done. Fails with ERROR_NOT_FOUND if they have no
// names, or no type like it has been loaded.
struct error *clr_type_load_fields(struct coreclr *clr, struct clr_type *type) MUST_CHECK;
