// This file lists the CompletableFutures that have not completed, each with those that depend on
// it.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `tasks` hook of struct hangs_facet.
struct error *java_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                         struct partial *partial) MUST_CHECK;
