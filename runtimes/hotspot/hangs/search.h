// This file has what the searches for holders and waiters share: the threads, and the ways in which
// a lock may name one.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// A platform thread holds and waits on behalf of the virtual thread that it carries.
struct locker {
    uint64_t id; // It is as in struct lock_use.
    struct thread_record record;
    uint64_t object;
    uint64_t owner_id; // A monitor has this for its owner.
    struct address_range stack;
};

struct java_search {
    struct hotspot *jvm;
    struct heap *heap;
    const virtual_threads *parked;
    lock_visitor *visit;
    void *context;
    struct partial *partial;
    VECTOR(struct locker) lockers;
    struct map seen;   // It has the locks whose holders have been visited.
    struct map queued; // It has the threads that are in the queues of those locks.

    // future_waits.c keeps here the future of each action that wakes a thread.
    bool has_futures;
    struct map futures;
    struct arena arena;
};

// This lists the lockers. The first six members must have been set.
struct error *java_search_init(struct java_search *search) MUST_CHECK;
void java_search_deinit(struct java_search *search);

// This visits the use, having filled in the thread that a java.lang.Thread object stands for.
struct error *java_search_visit_thread(struct java_search *search, struct lock_use use,
                                       uint64_t thread) MUST_CHECK;

// This gives the id of a java.lang.Thread as in struct lock_use, or 0 if it is not alive.
struct error *java_thread_lock_id(struct hotspot *jvm, struct heap *heap,
                                  const struct heap_object *thread, uint64_t *id) MUST_CHECK;
