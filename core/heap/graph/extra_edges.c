#include "core/heap/graph/extra_edges.h"

#include "core/heap/graph/moving.h"

static struct error *list_root_edge(struct graph *graph, const struct root *root, uint32_t holder,
                                    extra_edges *extras)
{
    if (root->strength == EDGE_WEAK)
        return NULL;
    struct edge edge = {root_holds(root) ? holder : node_at(graph, root->key),
                        node_at(graph, root->object)};
    if (edge.source != NO_NODE && edge.target != NO_NODE)
        return vector_push(extras, edge);
    if (!is_partial(&graph->heap->index_omissions) && !heap_omits_objects(graph->heap))
        partial_add(&graph->omissions, root->slot, 0, "%s leads to no object", root->name);
    return NULL;
}

static struct error *list_frozen_edges(struct graph *graph, uint32_t holder, extra_edges *extras)
{
    vector_each (run, &graph->heap->runs) {
        if (!region_is_frozen(run->region))
            continue;
        bool is_last = run == vector_last(&graph->heap->runs);
        uint32_t end = is_last ? graph->edges.first_root : run[1].ranks[0];
        for (uint32_t node = run->ranks[0]; node < end; node++)
            TRY(vector_push(extras, (struct edge){holder, node}));
    }
    return NULL;
}

static struct error *add_moving_edge(void *context, const struct graph *graph, uint32_t node)
{
    extra_edges *extras = context;
    return vector_push(extras, (struct edge){graph->edges.node_count - 1, node});
}

static int compare_extra_edges(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;
    return a->source != b->source ? compare_u64(a->source, b->source)
                                  : compare_u64(a->target, b->target);
}

struct error *graph_list_extra_edges(struct graph *graph, extra_edges *extras)
{
    const struct digraph *edges = &graph->edges;
    for (uint32_t node = edges->first_root; node < edges->node_count; node++) {
        const struct holder *holder = node_holder(graph, node);
        if (holder_is_moving_objects(holder))
            TRY(moving_each_held(graph, add_moving_edge, extras));
        else if (!holder->roots && !holder->is_unlisted)
            TRY(list_frozen_edges(graph, node, extras));
        for (size_t i = 0; holder->roots && i < holder->root_count; i++)
            TRY(list_root_edge(graph, &holder->roots[i], node, extras));
    }
    vector_sort(extras, compare_extra_edges);
    return NULL;
}
