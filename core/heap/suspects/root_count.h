// This file finds which roots lead to suspects that no one root dominates.
#pragma once

#include "core/base/cell.h"
#include "core/heap/suspects/suspects.h"

enum {
    MOST_COUNTED_SUSPECTS = 32,
    MOST_NAMED_ROOTS = 4,
};

// Stacks count only if nothing else leads there, and possible roots only if no local does.
struct root_count {
    // The count is unknown if the heap has too many shared objects to find out quickly.
    struct cell count;

    // These holders are in the order of blame, and NULL follows the last.
    const struct holder *first[MOST_NAMED_ROOTS];
};

// This fills in a result for each of the first `count` suspects.
struct error *suspects_count_roots(const struct suspects *suspects, size_t count,
                                   struct root_count *results) MUST_CHECK;
