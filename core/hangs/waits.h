// This file finds what each thread is doing: its stack, the lock that it waits for, and who holds
// that. Nothing here walks the heap, unless the parked virtual threads are asked for.
#pragma once

#include "core/heap/walk/heap.h"
#include "core/threads/groups.h"

typedef VECTOR(struct any_thread *) thread_list;

struct lock {
    uint64_t object;
    enum lock_kind kind;
    const char *title; // The title is as in struct lock_use.
    const char *name;  // This names the field that holds the lock, or is NULL; see object_names.h.

    struct any_thread *holder; // The holder is NULL unless a living thread has the lock alone.
    struct cell entries;
    thread_list readers;
    bool has_unknown_holder;
    bool is_abandoned; // A thread ended while it held the lock.
    const char *ended_name;

    thread_list waiters;
    struct cell counted_waiters;
    uint64_t async_waiters;
    uint64_t awaited_task; // The task is as in struct lock_use.
    unsigned deadlock; // This is the number of the first cycle that the lock is in, from 1, or 0.
};

// A zeroed set of waits is empty.
struct waits {
    struct census census;
    struct stack_groups groups;
    VECTOR(struct lock *) locks;
    struct map by_object[LOCK_KIND_COUNT];
    struct map readings; // This has each reader of each lock once.
};

#define AUTO_WAITS CLEANUP(waits_deinit)

// Each step has its own record of omissions, since commands differ in what they must report.
struct wait_omissions {
    struct partial threads;
    struct partial stacks;
    struct partial waits;
};

struct error *waits_init(struct waits *waits, struct program *program, bool with_parked,
                         struct wait_omissions *omissions) MUST_CHECK;
void waits_deinit(struct waits *waits);

// This is a lock_visitor, whose context is the waits.
struct error *waits_add_use(void *context, const struct lock_use *use) MUST_CHECK;

const char *lock_kind_name(enum lock_kind kind);

static inline bool lock_is_held(const struct lock *lock)
{
    return lock->holder || lock->readers.count > 0 || lock->has_unknown_holder ||
           lock->is_abandoned;
}

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_CARRYING, // The thread carries a virtual thread, which says what it does.
    ACTIVITY_LOCK,     // The thread waits for the lock that it has as `awaited`.

    // The thread waits for work, and has none of the program's own code on its stack.
    ACTIVITY_IDLE,

    ACTIVITY_SLEEP,
    ACTIVITY_IO,
    ACTIVITY_CHILD,
    ACTIVITY_SIGNAL,
    ACTIVITY_UNEXPLAINED, // The thread waits for another, in a way that coredig does not know.
};

enum activity thread_activity(const struct waits *waits, const struct any_thread *thread);

// This gives a few words, such as "monitor" or "I/O", or NULL if the thread waits for nothing.
const char *thread_wait_name(const struct waits *waits, const struct any_thread *thread);
