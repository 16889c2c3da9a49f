// This is the part of building a graph that reads references. Only builder.c uses it.
#pragma once

#include "core/heap/graph/graph.h"

// The graph's nodes must have been numbered.
struct error *graph_add_edges(struct graph *graph) MUST_CHECK;

// `what` is "objects" or "references".
struct error *graph_too_large(const char *what) MUST_CHECK;
