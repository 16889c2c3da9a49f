// An extra edge is one that is in no object's memory, such as a holder's.
#pragma once

#include "core/heap/graph/graph.h"

typedef VECTOR(struct edge) extra_edges;

// The edges end up in the order of their sources, and then of their targets.
struct error *graph_list_extra_edges(struct graph *graph, extra_edges *extras) MUST_CHECK;
