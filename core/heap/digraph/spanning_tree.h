// A spanning tree has a way to each node that the roots reach. A *vertex* is a node's number in the
// tree's preorder, so its descendants are the vertices up to its end. Vertex 0 is the imaginary
// parent of the roots. What only doubtful roots reach comes after the first of those.
//
// A *cross edge* is one that the tree lacks, and a *join* is the target of one. Edges from a node
// to itself are left out, and so are those that the doubt about a root makes void.
#pragma once

#include "core/base/bitmap.h"
#include "core/heap/digraph/digraph.h"

struct spanning_tree {
    uint32_t count;
    uint32_t depth; // No vertex has more ancestors.

    // Each of these three has room for all nodes and the top.
    uint32_t *node_of;
    uint32_t *end;
    uint32_t *spare;

    // The cross edges are in the order of their sources.
    uint32_t cross_count;
    uint32_t *cross_targets;
    uint64_t *ends_source; // A bit for each cross edge says that it is the last of its source.

    // These have a bit for each vertex.
    uint64_t *is_source;
    uint64_t *is_join;
};

// Deinit the tree even after a failure.
struct error *spanning_tree_init(struct spanning_tree *tree, const struct digraph *graph,
                                 const struct resources *resources) MUST_CHECK;

void spanning_tree_drop_cross_edges(struct spanning_tree *tree);
void spanning_tree_deinit(struct spanning_tree *tree);
