// This file lists async methods that have not completed, and the thread pool.
#pragma once

#include "core/plugin.h"

// These are the `tasks` and `thread_pools` of struct hangs_facet.
struct error *dotnet_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial) MUST_CHECK;
struct error *dotnet_thread_pools(void *instance, struct heap *heap, pool_visitor *visit,
                                  void *context, struct partial *partial) MUST_CHECK;
