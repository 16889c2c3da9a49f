// A path leads from an object or a structure to a field, through others: "_set.root". Versions that
// differ have a path each, with bars between them, and the first that exists counts.
#pragma once

#include "core/plugin.h"

// A NULL path gives the start, and one that passes a null reference gives an unknown value. This
// fails with ERROR_NOT_FOUND if there is no such field.
struct error *path_value(struct heap *heap, struct value start, const char *path,
                         struct value *value) MUST_CHECK;

// An unknown value counts as 0 here.
struct error *path_bits(struct heap *heap, struct value start, const char *path, uint64_t *bits)
    MUST_CHECK;

// The array is empty if the field is null.
struct error *path_array(struct heap *heap, struct value start, const char *path,
                         struct array_contents *array) MUST_CHECK;

static inline struct value reference_to(uint64_t address)
{
    return value_of_bits(&type_object, address);
}
