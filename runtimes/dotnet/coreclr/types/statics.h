// This file lists the static fields of every loaded class.
#pragma once

#include "runtimes/dotnet/coreclr/types/fields.h"
#include "runtimes/dotnet/coreclr/types/static_storage.h"

struct static_class {
    struct clr_type *type; // The type's fields have been loaded.
    struct clr_table table;
    struct static_bases bases;
};

struct clr_statics {
    VECTOR(struct static_class) classes; // The classes are sorted by name.
    struct partial omissions;
};

// The result lasts until the process runs.
struct error *clr_statics_load(struct coreclr *clr, const struct clr_statics **result) MUST_CHECK;
void clr_statics_destroy(struct clr_statics *statics);

static inline bool is_held_by_reference(const struct clr_field *field)
{
    return field->storage == ECMA_CLASS || field->storage == ECMA_VALUE_TYPE;
}

// This is the `statics` of struct objects_facet.
struct error *clr_statics_each(void *instance, static_visitor *visit, void *context,
                               struct partial *partial) MUST_CHECK;

// This is the `thread_statics` of struct objects_facet.
struct error *clr_thread_statics_each(void *instance, static_visitor *visit, void *context,
                                      struct partial *partial) MUST_CHECK;
