// Counts and bytes by type, on all cores, in memory that grows with the types and not the objects.
#pragma once

#include "core/heap/analysis/filter.h"

struct type_total {
    const char *name;
    uint64_t id; // 0 for anonymous types that count as one
    uint64_t count;
    uint64_t bytes;
    const struct heap_type *type; // Of anonymous ones, it is the first.
};

typedef VECTOR(struct type_total) type_totals;

// The most bytes first. The caller deinitialises the totals, even after a failure.
struct error *heap_histogram(struct heap *heap, const struct object_filter *filter,
                             type_totals *totals, struct partial *partial) MUST_CHECK;
