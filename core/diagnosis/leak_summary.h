// This file says in words what a leak suspect means.
#pragma once

#include "core/heap/graph/stack_share.h"
#include "core/heap/suspects/leaks.h"

// A zeroed summary is empty.
struct leak_summary {
    const char *type;      // This is the type of the items.
    const char *container; // The container is NULL if the items are in no one object.
    double share;          // The share is in per cent of the live heap.
    struct cell on_stacks; // Running methods may be using so many of the bytes.
    struct text sentences; // Each sentence has a line.
};

// One search serves all the leaks of a heap.
struct error *leak_summary_init(struct leak_summary *summary, const struct leaks *leaks,
                                const struct leak *leak, struct stack_search *search) MUST_CHECK;
void leak_summary_deinit(struct leak_summary *summary);
