// This file finds the strings that the heap has more than once.
#pragma once

#include "core/heap/analysis/filter.h"

struct duplicate {
    uint64_t wasted;  // This counts the bytes of all copies but one.
    uint64_t address; // This is the address of the first copy.
    uint64_t size;    // This is the size of one copy.
    uint64_t count;
};

typedef VECTOR(struct duplicate) duplicates;

// The most wasteful string comes first. The caller deinitialises the list, even after a failure.
struct error *heap_find_duplicates(struct heap *heap, enum liveness liveness, duplicates *found,
                                   struct partial *partial) MUST_CHECK;
