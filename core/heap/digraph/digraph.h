// A digraph is a directed graph in flat arrays. It knows nothing of heaps.
#pragma once

#include "core/heap/digraph/resources.h"
#include "core/heap/digraph/sums.h"

#define NO_NODE UINT32_MAX

// The last nodes are the roots, to which no edge leads. The last of those are doubtful: they, and
// what only they reach, have no bearing on what the other roots reach.
struct digraph {
    uint32_t node_count;
    uint32_t first_root;
    uint32_t first_doubtful_root;
    struct sums degrees;
    uint32_t *targets; // This has an entry for each edge.
};

// The node after the last has the end of the edges.
static inline uint32_t first_edge(const struct digraph *graph, uint32_t node)
{
    return (uint32_t)sum_before(&graph->degrees, node);
}

static inline uint32_t out_degree(const struct digraph *graph, uint32_t node)
{
    return first_edge(graph, node + 1) - first_edge(graph, node);
}

#define each_edge(edge, graph, node)                                                               \
    for (uint32_t edge = first_edge(graph, node), end_ = first_edge(graph, (node) + 1);            \
         edge < end_; edge++)

static inline uint32_t digraph_edge_count(const struct digraph *graph)
{
    return first_edge(graph, graph->node_count);
}

void digraph_deinit(struct digraph *graph);

// This makes a graph of the same nodes, with every edge turned round.
struct error *digraph_reverse(const struct digraph *graph, struct storage *storage,
                              struct progress *progress, struct digraph *reversed) MUST_CHECK;

// This gives the first node from `from` on that has an edge to the target, or else NO_NODE.
uint32_t digraph_next_source(const struct digraph *graph, uint32_t target, uint32_t from);

struct edge {
    uint32_t source;
    uint32_t target;
};

// This gives a graph that has only its nodes these edges. Deinit it even after a failure.
struct error *digraph_add_edges(struct digraph *graph, struct storage *storage,
                                const struct edge *edges, uint32_t count) MUST_CHECK;
