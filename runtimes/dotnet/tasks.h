// Async methods and the thread pool, for any runtime that can name its fields.
#pragma once

#include "core/program.h"

// Members of struct runtime.
struct error *dotnet_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial) MUST_CHECK;
struct error *dotnet_thread_pool(void *instance, struct heap *heap, struct thread_pool *pool)
    MUST_CHECK;
