// This file finds the objects that managed threads' stacks and registers point at or into. A word
// of a frame that has no map may be stale, or only look like an address: it is a possible root.
#pragma once

#include "core/api/code.h"
#include "core/heap/walk/heap.h"

// This visits an object once for each thread, as a root that is named after the outermost frame
// that has it.
struct error *stack_each_root(struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;
