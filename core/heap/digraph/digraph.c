#include "core/heap/digraph/digraph.h"

#include <wchar.h>

void digraph_deinit(struct digraph *graph)
{
    sums_deinit(&graph->degrees);
    storage_free(graph->targets);
    *graph = (struct digraph){0};
}

// This takes each node's count of edges, and leaves the place of its first there.
static struct error *make_room(struct digraph *graph, struct storage *storage, uint32_t *cursors)
{
    CLEANUP(amounts_deinit) struct amounts degrees = {0};
    TRY(amounts_init(&degrees, storage, graph->node_count));
    uint32_t count = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t degree = cursors[node];
        TRY(amounts_set(&degrees, node, degree));
        cursors[node] = count;
        count += degree;
    }
    TRY(amounts_add_up(&degrees, storage, &graph->degrees));
    return storage_new(storage, count, &graph->targets);
}

struct error *digraph_add_edges(struct digraph *graph, struct storage *storage,
                                const struct edge *edges, uint32_t count)
{
    AUTO_STORED uint32_t *cursors = NULL;
    TRY(storage_new(storage, graph->node_count, &cursors));
    for (uint32_t i = 0; i < count; i++)
        cursors[edges[i].source]++;
    TRY(make_room(graph, storage, cursors));
    for (uint32_t i = 0; i < count; i++)
        graph->targets[cursors[edges[i].source]++] = edges[i].target;
    return NULL;
}

static struct error *reverse(const struct digraph *graph, struct storage *storage,
                             struct progress *progress, struct digraph *reversed)
{
    uint32_t edge_count = digraph_edge_count(graph);
    AUTO_PROGRESS struct progress *work =
        progress_begin(progress, "finding referrers", (uint64_t)edge_count + graph->node_count);
    AUTO_STORED uint32_t *cursors = NULL;
    TRY(storage_new(storage, graph->node_count, &cursors));
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        TRY(progress_step(work, edge));
        cursors[graph->targets[edge]]++;
    }
    TRY(make_room(reversed, storage, cursors));
    for (uint32_t node = 0; node < graph->node_count; node++) {
        TRY(progress_step(work, node));
        each_edge (edge, graph, node)
            reversed->targets[cursors[graph->targets[edge]]++] = node;
    }
    return NULL;
}

struct error *digraph_reverse(const struct digraph *graph, struct storage *storage,
                              struct progress *progress, struct digraph *reversed)
{
    *reversed = (struct digraph){graph->node_count, graph->first_root, graph->first_doubtful_root,
                                 .targets = NULL};
    struct error *error = reverse(graph, storage, progress, reversed);
    if (error)
        digraph_deinit(reversed);
    return error;
}

uint32_t digraph_next_source(const struct digraph *graph, uint32_t target, uint32_t from)
{
    // wmemchr is the C library's vectorised search for 32 bits.
    _Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "a node is searched for as a wchar_t");
    const wchar_t *targets = (const wchar_t *)graph->targets;
    uint32_t first = first_edge(graph, from);
    const wchar_t *found =
        wmemchr(targets + first, (wchar_t)target, digraph_edge_count(graph) - first);
    if (!found)
        return NO_NODE;
    uint32_t low = from;
    uint32_t high = graph->node_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (first_edge(graph, middle) <= found - targets)
            low = middle;
        else
            high = middle;
    }
    return low;
}
