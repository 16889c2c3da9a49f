// This file follows waiting threads to the lock that holds them all up.
#pragma once

#include "core/diagnosis/facts.h"

// This goes from a lock to the one that its holder waits for, and so on while those have holders.
// It ends at a lock of a deadlock, or at one whose holder does something else or has ended.
const struct lock *lock_find_head(const struct lock *lock);

// This gives the holder, or else the first of the readers. The result is NULL if there is neither.
const struct any_thread *lock_any_holder(const struct lock *lock);

// A queue is all that waits for one lock, directly or by way of other locks.
struct queue {
    uint64_t threads;
    uint64_t workers;     // So many of the threads are virtual, or belong to pools.
    uint64_t in_own_code; // So many of them have the program's own code on their stacks.
    uint64_t async_methods;
};

// If the lock is in a deadlock, this counts what waits for any lock of that, but is not in it.
struct queue lock_measure_queue(const struct facts *facts, const struct lock *head);

static inline uint64_t queue_length(struct queue queue)
{
    return queue.threads + queue.async_methods;
}

// This appends text such as "3 threads and 120 async methods wait".
void text_append_queue(struct text *text, struct queue queue);

// This appends a line for each of the commonest places at which threads wait for the lock.
struct error *lock_append_waiters(const struct lock *lock, struct text *lines) MUST_CHECK;

// This says whether the lock's holder sleeps, does I/O or waits for a signal. One that is on its
// way through the runtime counts as running.
bool lock_has_blocked_holder(const struct facts *facts, const struct lock *lock);

// This appends text such as ", whose holder, thread 4711, is running in Shop.Pay".
void text_append_holder(struct text *text, const struct facts *facts, const struct lock *lock);

// This says whether a field, such as the one that names a lock, is the program's own. It may be
// NULL.
struct error *field_is_own(struct program *program, const char *field, bool *is_own) MUST_CHECK;
