// This file finds the free blocks between a heap's objects, and the pins that keep the collector
// from closing them.
#pragma once

#include "core/heap/analysis/filter.h"

struct hole {
    uint64_t start;
    uint64_t end;
    const struct heap_region *region;
};

// A zeroed free_space is empty.
struct free_space {
    VECTOR(struct hole) holes; // The holes are in address order, and adjacent ones are joined.
    VECTOR(uint64_t) pins;     // Roots pin these objects, which are in order.
};

void free_space_deinit(struct free_space *space);

// Only the filter's generation counts.
struct error *heap_find_holes(struct heap *heap, const struct object_filter *filter,
                              struct free_space *space, struct partial *partial) MUST_CHECK;

// This finds no pins unless the heap's map has `tells_pins`.
struct error *heap_find_pins(struct heap *heap, struct free_space *space, struct partial *partial)
    MUST_CHECK;

// The object's type is NULL if none follows the hole at once.
struct error *hole_find_next(struct heap *heap, const struct hole *hole, struct heap_object *next)
    MUST_CHECK;

// This says whether a pinned object follows the hole at once.
bool hole_is_pinned(const struct heap *heap, const struct free_space *space,
                    const struct hole *hole);

uint64_t region_free_bytes(const struct free_space *space, const struct heap_region *region);
uint64_t region_count_pins(const struct free_space *space, const struct heap_region *region);
