// This file sums a histogram's totals by where the code of their types comes from.
#pragma once

#include "core/heap/analysis/histogram.h"

enum type_grouping {
    BY_PACKAGE,
    BY_MODULE,
    BY_LOADER,
};

struct type_group {
    const char *name; // The name is NULL where the runtime does not say.
    uint64_t loader;  // Only groups by loader have this, and then it may tell namesakes apart.
    uint64_t types;
    uint64_t library_types;
    uint64_t count;
    uint64_t bytes;
};

typedef VECTOR(struct type_group) type_groups;

// The group with the most bytes comes first. The caller deinitialises the groups, even after a
// failure.
struct error *heap_group_types(struct heap *heap, const type_totals *totals, enum type_grouping by,
                               type_groups *groups, struct partial *partial) MUST_CHECK;
