// This file turns the runtime's types into core's: fields, elements, enumerations and strings.
#pragma once

#include "runtimes/dotnet/coreclr/types/fields.h"

// This gives the type in which a field's value is stored. A field whose type has not been loaded is
// a structure without members.
struct error *clr_stored_field(struct coreclr *clr, const struct clr_field *field,
                               const struct type **result) MUST_CHECK;

// This describes the fields of a structure, or those of a class's instance from its header on.
struct error *clr_record_of(struct coreclr *clr, struct clr_type *type, const struct type **result)
    MUST_CHECK;

// These are the `name_type` of struct runtime, and the `shape_type` and `string` of struct
// objects_facet.
struct error *clr_name_type(void *instance, const struct heap_type *type, const char **name)
    MUST_CHECK;
struct error *clr_shape_type(void *instance, const struct heap_type *type,
                             struct object_shape *shape) MUST_CHECK;
struct error *clr_string(void *instance, struct heap *heap, const struct heap_object *object,
                         struct string_contents *contents) MUST_CHECK;

// This is the `summarise` of struct objects_facet.
struct error *clr_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                            struct object_summary *summary) MUST_CHECK;
