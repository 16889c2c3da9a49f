// In the dominator tree of a graph, a node's ancestors are those that every path from a root to it
// passes. Building it takes O(edges * log nodes) time on any graph, and nothing recurses.
#pragma once

#include "core/heap/digraph/digraph.h"

// This is the position of the imaginary node above all roots, and of every node that no root
// reaches.
enum {
    TREE_TOP = 0
};

// The tree is laid out in preorder, so that what a node dominates is the range of positions that
// follows it. What only doubtful roots reach comes after the first of those.
struct dominator_tree {
    uint32_t size;
    uint32_t *position; // This gives each node's position.
    uint32_t *node_at;  // This gives the node at each position.
    uint32_t *extent;   // This counts the nodes that each position dominates, itself included.
};

static inline uint32_t subtree_end(const struct dominator_tree *tree, uint32_t position)
{
    return position + tree->extent[position];
}

// A position is in its own subtree.
static inline bool subtree_has(const struct dominator_tree *tree, uint32_t top, uint32_t position)
{
    return top <= position && position < subtree_end(tree, top);
}

static inline bool is_beneath(const struct dominator_tree *tree, uint32_t top, uint32_t position)
{
    return position != top && subtree_has(tree, top, position);
}

#define each_child(child, tree, parent)                                                            \
    for (uint32_t child = (parent) + 1; child < subtree_end(tree, parent);                         \
         child = subtree_end(tree, child))

// The caller deinitialises the tree, even after a failure.
struct error *dominator_tree_build(const struct digraph *graph, const struct resources *resources,
                                   struct dominator_tree *tree) MUST_CHECK;
void dominator_tree_deinit(struct dominator_tree *tree);
