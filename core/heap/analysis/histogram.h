// A histogram has counts and bytes by type. It is taken on all cores, in memory that grows with the
// types and not the objects.
#pragma once

#include "core/heap/analysis/filter.h"

struct type_total {
    const char *name;
    uint64_t id; // The id is 0 for anonymous types that count as one.
    uint64_t count;
    uint64_t bytes;
    const struct heap_type *type; // Of anonymous types that count as one, this is the first.
};

typedef VECTOR(struct type_total) type_totals;

// The type with the most bytes comes first. The caller deinitialises the totals, even after a
// failure.
struct error *heap_histogram(struct heap *heap, const struct object_filter *filter,
                             type_totals *totals, struct partial *partial) MUST_CHECK;
