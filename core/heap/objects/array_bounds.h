// This file converts between an array's indices, as the program writes them, and positions among
// its elements.
#pragma once

#include "core/heap/objects/object.h"

enum {
    MOST_ARRAY_DIMENSIONS = 32
};

// Elements lie in the order of their indices, with the last one changing fastest.
struct array_bounds {
    unsigned rank;
    uint64_t lengths[MOST_ARRAY_DIMENSIONS];
    int64_t firsts[MOST_ARRAY_DIMENSIONS];
};

// The object must be an array.
struct error *object_array_bounds(struct heap *heap, const struct heap_object *object,
                                  const struct array_contents *array, struct array_bounds *bounds)
    MUST_CHECK;

// This appends "7", or "1,2" for an array of several dimensions.
void bounds_append_indices(const struct array_bounds *bounds, uint64_t position, struct text *text);

// This takes an index for each dimension, and fails with ERROR_NOT_FOUND if one is outside its
// bounds.
struct error *bounds_find_position(const struct array_bounds *bounds, const int64_t *indices,
                                   uint64_t *position) MUST_CHECK;

// This appends the indices of the element at this position, in brackets.
struct error *object_append_index(struct heap *heap, const struct heap_object *object,
                                  uint64_t position, struct text *text) MUST_CHECK;
