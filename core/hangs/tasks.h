// Pending async methods, chained by who awaits whom, with equal chains merged.
#pragma once

#include "core/heap/heap.h"

struct task_chain {
    uint64_t count;
    const struct pending_task *tasks; // of the first such chain: what is awaited, then its awaiter
    size_t length;
};

// The commonest first.
struct task_chains {
    VECTOR(struct task_chain *) all;
    uint64_t methods; // pending ones
    struct arena arena;
};

struct error *heap_find_task_chains(struct heap *heap, struct task_chains *chains,
                                    struct partial *partial) MUST_CHECK;
void task_chains_deinit(struct task_chains *chains);

// Whether work is queued while every worker that may run is blocked.
bool thread_pool_is_starved(const struct thread_pool *pool);
