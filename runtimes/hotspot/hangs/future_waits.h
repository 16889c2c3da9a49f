// A thread that waits for a CompletableFuture parks on an action of that future's, which has no way
// back to it. And only the stack of the thread that computes a future says that it does.
#pragma once

#include "runtimes/hotspot/hangs/search.h"

// This gives the future on whose stack the action is, or else the action. The first call walks the
// heap.
struct error *future_waits_find(struct java_search *search, uint64_t signaller, uint64_t *future)
    MUST_CHECK;

// This visits the threads that compute the futures which were found, or what those depend on.
struct error *future_waits_visit_runners(struct java_search *search) MUST_CHECK;
