// The objects that managed threads' stacks and registers point at or into. The scan is
// conservative: it misses none, but a word may be stale, or only look like an address.
#pragma once

#include "core/heap/heap.h"

// Visits an object once for each thread, named after the outermost frame that has it.
struct error *stack_each_root(struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;
