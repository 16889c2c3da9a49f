// The objects that a collection was moving cannot be read, but they hold others. So their memory is
// searched as a stack without maps is, and together they are one possible root.
#pragma once

#include "core/heap/graph/graph.h"

typedef struct error *held_visitor(void *context, const struct graph *graph, uint32_t node);

// This visits, once, each node that a word in that memory refers to. The nodes must be numbered.
struct error *moving_each_held(const struct graph *graph, held_visitor *visit, void *context)
    MUST_CHECK;
