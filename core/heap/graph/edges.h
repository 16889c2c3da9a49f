// The part of building a graph that reads references; for graph.c alone.
#pragma once

#include "core/heap/graph/graph.h"

// The nodes of heap->graph must have been numbered.
struct error *graph_add_edges(struct graph *graph) MUST_CHECK;

// `what` is "objects" or "references".
struct error *graph_too_large(const char *what) MUST_CHECK;
