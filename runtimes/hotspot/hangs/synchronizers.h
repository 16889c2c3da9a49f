// This file reads the locks, semaphores, latches, conditions and futures of java.util.concurrent.
#pragma once

#include "runtimes/hotspot/hangs/search.h"

// This visits the wait of a thread that has parked on such an object, and that object's holders.
// The id is as in struct lock_use.
struct error *synchronizers_visit_wait(struct java_search *search, uint64_t id, uint64_t thread)
    MUST_CHECK;

// This says whether objects of this one's class can have holders.
bool synchronizer_is_ownable(struct heap *heap, const struct heap_object *object);

// This visits an ownable synchronizer's holders, unless that has been done.
struct error *synchronizer_visit_holders(struct java_search *search,
                                         const struct heap_object *synchronizer) MUST_CHECK;
