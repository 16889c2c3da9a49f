// A digraph is a directed graph in two flat arrays. It knows nothing of heaps.
#pragma once

#include "core/base/progress.h"
#include "core/heap/walk/storage.h"

#define NO_NODE UINT32_MAX

// The last nodes are the roots, to which no edge leads. The last of those are doubtful: they, and
// what only they reach, have no bearing on what the other roots reach.
struct digraph {
    uint32_t node_count;
    uint32_t first_root;
    uint32_t first_doubtful_root;
    uint32_t *first_edge; // This has an entry for each node, and one more for the end.
    uint32_t *targets;    // This has an entry for each edge.
};

#define each_edge(edge, graph, node)                                                               \
    for (uint32_t edge = (graph)->first_edge[node], end_ = (graph)->first_edge[(node) + 1];        \
         edge < end_; edge++)

static inline uint32_t digraph_edge_count(const struct digraph *graph)
{
    return graph->first_edge[graph->node_count];
}

void digraph_deinit(struct digraph *graph);

// This makes a graph of the same nodes, with every edge turned round.
struct error *digraph_reverse(const struct digraph *graph, struct storage *storage,
                              struct progress *progress, struct digraph *reversed) MUST_CHECK;

// This gives the first node from `from` on that has an edge to the target, or else NO_NODE.
uint32_t digraph_next_source(const struct digraph *graph, uint32_t target, uint32_t from);

// This replaces each count with the sum of those before it, and returns the sum of all.
uint64_t digraph_sum_counts(uint32_t *counts, size_t length);

// A loop over nodes calls this to report progress, and notice cancellation, once in many steps.
static inline struct error *progress_step(struct progress *progress, uint64_t step)
{
    enum {
        STRIDE = 1 << 16
    };
    return UNLIKELY(step % STRIDE == STRIDE - 1) ? progress_advance(progress, STRIDE) : NULL;
}
