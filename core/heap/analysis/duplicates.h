// Strings that the heap has more than once.
#pragma once

#include "core/heap/analysis/filter.h"

struct duplicate {
    uint64_t wasted;  // by all copies but one
    uint64_t address; // of the first copy
    uint64_t size;    // of one
    uint64_t count;
};

typedef VECTOR(struct duplicate) duplicates;

// The most wasteful first. The caller deinitialises the list, even after a failure.
struct error *heap_find_duplicates(struct heap *heap, enum liveness liveness, duplicates *found,
                                   struct partial *partial) MUST_CHECK;
