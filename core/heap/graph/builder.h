// This builds a graph: builder.c numbers its nodes, and edges.c joins them.
#pragma once

#include "core/heap/graph/graph.h"

// The heap must be indexed. The omissions are those of its index and its roots. The graph has its
// nodes then, and the next function gives it its edges.
struct error *graph_create(struct heap *heap, const struct roots *roots,
                           const struct partial *omissions, struct graph **result) MUST_CHECK;

struct error *graph_link(struct graph *graph) MUST_CHECK;
