// This file finds the dominators of any graph in O(edges * log nodes) time, and nothing recurses.
#pragma once

#include "core/heap/digraph/digraph.h"

// The graph's only root must reach all nodes. The result has the immediate dominator of each other
// node, and the caller frees it with storage_free().
struct error *semi_nca_solve(const struct digraph *graph, const struct resources *resources,
                             uint32_t **dominators) MUST_CHECK;
