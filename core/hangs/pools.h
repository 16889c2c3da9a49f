// Thread pools and executors, and whether they are starved.
#pragma once

#include "core/hangs/waits.h"

struct pool {
    struct thread_pool counts; // It has no list of threads any longer.
    const char *field;         // It holds the pool, or is NULL; see object_names.h.
    uint64_t blocked;          // So many of the busy workers wait for something.
    struct cell is_starved;

    // The commonest place at which they wait. Either frame may be NULL.
    uint64_t blocked_alike;
    const struct frame *blocked_in;
    const struct frame *blocked_by;
};

// A zeroed one is empty. The starved ones come first, and then those with the longest queues.
struct pools {
    VECTOR(struct pool) all;
    struct waits waits;
};

// A pool is starved if more is queued than it may start, while two thirds of its busy workers wait.
struct error *heap_find_pools(struct heap *heap, struct pools *pools, struct partial *partial)
    MUST_CHECK;
void pools_deinit(struct pools *pools);
