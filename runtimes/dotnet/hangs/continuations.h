// This file finds what continues when a task or another awaitable completes. All of it is told by
// names of types and by shapes, so it needs no names of fields.
#pragma once

#include "runtimes/dotnet/hangs/fields.h"

// These globs match the names of types. The first is the event on which a thread waits for tasks.
#define BLOCKED_THREAD "System.Threading.Tasks.Task+SetOn*Mres"
#define ANY_TASK "System.Threading.Tasks.Task"
// From .NET 11 on the runtime itself can run async methods. A chain of them shares such a task.
#define RUNTIME_ASYNC_TASK "System.Runtime.CompilerServices.AsyncHelpers+RuntimeAsyncTask<*"

enum awaitable_kind {
    AWAITABLE_NONE,
    AWAITABLE_TASK,
    AWAITABLE_SOURCE, // It is behind a ValueTask.
    AWAITABLE_THREAD, // It stands for a blocked thread, and nothing awaits it.
};

// This is ready for use when it is zeroed and has a heap.
struct continuations {
    struct heap *heap;
    struct map kinds; // It remembers what each type is.
    struct map lists; // These have been followed for the object in hand.
};

void continuations_deinit(struct continuations *continuations);

struct error *awaitable_classify(struct continuations *continuations,
                                 const struct heap_object *object, enum awaitable_kind *kind)
    MUST_CHECK;

struct error *task_is_pending(struct heap *heap, uint64_t task, bool *is_pending) MUST_CHECK;

// This visits the awaitables that wait for this one. An async iterator's task answers for its
// enumerator.
struct error *awaitable_each_awaiter(struct continuations *continuations,
                                     const struct heap_object *object, address_visitor *visit,
                                     void *context) MUST_CHECK;
