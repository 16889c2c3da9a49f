// The locks that are held or waited for, and the deadlocks among them.
#pragma once

#include "core/heap/heap.h"

struct lock {
    uint64_t object;
    const char *kind;
    uint64_t owner; // 0 if none, or if unknown
    struct cell entries;
    const uint64_t *waiters;
    size_t waiter_count;

    struct lock *owner_awaits; // NULL if none
    unsigned deadlock;         // the number of the cycle that it is in, from 1; else 0
};

// Those of deadlocks come first, in the order of their cycles, and then the most waited for.
struct locks {
    VECTOR(struct lock *) all;
    struct arena arena;
};

struct error *heap_find_locks(struct heap *heap, struct locks *locks, struct partial *partial)
    MUST_CHECK;
void locks_deinit(struct locks *locks);
