#include "core/heap/graph/digraph.h"

#include <wchar.h>

void digraph_deinit(struct digraph *graph)
{
    storage_free(graph->first_edge);
    storage_free(graph->targets);
    *graph = (struct digraph){0};
}

uint64_t digraph_sum_counts(uint32_t *counts, size_t length)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t count = counts[i];
        counts[i] = (uint32_t)sum;
        sum += count;
    }
    return sum;
}

struct error *digraph_reverse(const struct digraph *graph, struct storage *storage,
                              struct progress *progress, struct digraph *reversed)
{
    uint32_t edge_count = digraph_edge_count(graph);
    AUTO_PROGRESS struct progress *work =
        progress_begin(progress, "finding referrers", (uint64_t)edge_count + graph->node_count);
    AUTO_STORED uint32_t *first_edge = NULL;
    AUTO_STORED uint32_t *sources = NULL;
    TRY(storage_new(storage, (uint64_t)graph->node_count + 1, &first_edge));
    TRY(storage_new(storage, edge_count, &sources));

    // Each node's entry moves from its start to its end as it is filled, and so becomes the next's.
    uint32_t *cursors = first_edge + 1;
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        TRY(progress_step(work, edge));
        cursors[graph->targets[edge]]++;
    }
    digraph_sum_counts(cursors, graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        TRY(progress_step(work, node));
        each_edge (edge, graph, node)
            sources[cursors[graph->targets[edge]]++] = node;
    }
    *reversed = *graph;
    reversed->first_edge = TAKE(first_edge);
    reversed->targets = TAKE(sources);
    return NULL;
}

uint32_t digraph_next_source(const struct digraph *graph, uint32_t target, uint32_t from)
{
    // wmemchr is the C library's vectorised search for 32 bits.
    _Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "a node is searched for as a wchar_t");
    const wchar_t *targets = (const wchar_t *)graph->targets;
    uint32_t first = graph->first_edge[from];
    const wchar_t *found =
        wmemchr(targets + first, (wchar_t)target, digraph_edge_count(graph) - first);
    if (!found)
        return NO_NODE;
    uint32_t low = from;
    uint32_t high = graph->node_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (graph->first_edge[middle] <= found - targets)
            low = middle;
        else
            high = middle;
    }
    return low;
}
