// This file finds thread pools and executors, and judges whether they are starved.
#pragma once

#include "core/hangs/waits.h"

struct pool {
    struct thread_pool counts; // The list of threads is dropped from this copy.
    const char *field;         // This field holds the pool, or is NULL; see object_names.h.
    uint64_t blocked;          // So many of the busy workers wait for something.
    struct cell is_starved;

    // These describe the commonest place at which blocked workers wait. Either frame may be NULL.
    uint64_t blocked_alike;
    const struct frame *blocked_in;
    const struct frame *blocked_by;
    const struct any_thread *blocked_worker; // This one waits there. It is NULL if none is blocked.
};

// A zeroed list is empty. The starved pools come first, and then those with the longest queues.
struct pools {
    VECTOR(struct pool) all;
    bool names_only_starved; // Naming a pool may take walks of the heap, so a caller may set this.
    struct waits waits;
};

// A pool is starved if more is queued than it may start, while two thirds of its busy workers wait.
struct error *heap_find_pools(struct heap *heap, struct pools *pools, struct partial *partial)
    MUST_CHECK;
void pools_deinit(struct pools *pools);
