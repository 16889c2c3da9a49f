// A sweep goes through a spanning tree in preorder, and raises each join's dominator as far as the
// cross edges demand. What it takes for a vertex's dominator is an ancestor in the spanning tree,
// and never above the true one.
//
// It passes over any subtree without cross edges, whose dominators are simply its parents. So the
// vertices fall into *blocks*: a single vertex, or such a subtree. Only the first of each, its
// *head*, has a dominator here.
#pragma once

#include "core/base/vector.h"
#include "core/heap/digraph/spanning_tree.h"

struct link {
    uint32_t vertex;
    uint32_t end;
};

// This says how to take a vertex off the chain again, where that uncovers earlier links.
struct undoing {
    uint32_t end;
    uint32_t place;
    uint32_t length;
    uint32_t covered_end;
    struct link replaced;
};

struct sweep {
    struct spanning_tree *tree;
    struct progress *progress;
    uint32_t *dominator; // This borrows the tree's spare array.

    // These have a bit for each vertex.
    uint64_t *is_head;
    uint64_t *is_unsettled; // The vertex is a join whose dominator may yet rise.
    uint64_t *is_marked;    // It is such a join, or the source of a cross edge.
    uint64_t *is_visited;   // The last sweep has come to it.
    uint64_t *is_late;      // Its dominator was raised after the sweep had passed it.

    // The chain has the dominators of the vertex in hand, from the top down.
    struct link *chain;
    uint32_t length;
    uint32_t covered_end; // Links up to here may be needed again.
    VECTOR(struct undoing) undoings;
};

// Deinit the sweep even after a failure.
struct error *sweep_init(struct sweep *sweep, struct spanning_tree *tree,
                         const struct resources *resources) MUST_CHECK;
void sweep_deinit(struct sweep *sweep);

// This frees all but the heads and their dominators, and the tree's cross edges too.
void sweep_finish(struct sweep *sweep);

// This makes one sweep, and counts the joins that it leaves unsettled. The tree loses its cross
// edges to all others.
struct error *sweep_run(struct sweep *sweep, uint32_t *unsettled) MUST_CHECK;

// The kept vertices are the unsettled ones and their dominators. This lists the edges among them of
// a graph in which they have the same dominators: one for each cross edge, and up to two for each
// vertex.
struct error *sweep_list_kept_edges(struct sweep *sweep, const uint64_t *is_kept,
                                    struct edge *edges, uint32_t *count) MUST_CHECK;
