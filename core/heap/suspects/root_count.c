// Any edge that leaves the subtree of one of the top's children leads to another of those children.
// So the graph shrinks to them, and a bit for each suspect flows backwards through it.

#include "core/heap/suspects/root_count.h"

enum {
    MOST_CHILDREN = 1 << 20,
    MOST_CROSSINGS = 1 << 23,
};

struct top_child {
    uint64_t position; // The position comes first, as the key.
    uint32_t reaches;  // A bit for each suspect says whether the child leads to it.
    uint32_t first_source;

    // This is one more than the index of the latest child that was seen to lead here.
    uint32_t last_source;

    bool is_pending;
};

struct crossing {
    uint32_t source;
    uint32_t next; // This is one more than the index of the next crossing to the same target.
};

struct shrunk_graph {
    const struct suspects *suspects;
    VECTOR(struct top_child) children;
    VECTOR(struct crossing) crossings;
    positions pending;

    // A bit for each node says whether it is a child of the top that leads anywhere.
    uint64_t *is_target;
};

static void shrunk_graph_deinit(struct shrunk_graph *graph)
{
    vector_deinit(&graph->children);
    vector_deinit(&graph->crossings);
    vector_deinit(&graph->pending);
    storage_free(graph->is_target);
}

static struct top_child *child_above(const struct shrunk_graph *graph, uint32_t position)
{
    return vector_floor(&graph->children, position);
}

static struct error *add_crossing(struct shrunk_graph *graph, uint32_t from, uint32_t to)
{
    struct top_child *target = child_above(graph, to);
    uint32_t source = (uint32_t)(child_above(graph, from) - graph->children.items);
    if (target->last_source == source + 1)
        return NULL;
    target->last_source = source + 1;
    TRY(vector_push(&graph->crossings, (struct crossing){source, target->first_source}));
    target->first_source = (uint32_t)graph->crossings.count;
    return NULL;
}

static struct error *find_crossings(struct shrunk_graph *graph, bool *is_whole)
{
    const struct digraph *edges = &graph->suspects->graph->edges;
    const struct dominator_tree *tree = &graph->suspects->retention->tree;
    vector_each (child, &graph->children) {
        uint32_t node = tree->node_at[child->position];
        if (child->reaches || out_degree(edges, node) > 0)
            bitmap_set(graph->is_target, node);
    }
    uint64_t count = 0;
    for (uint32_t node = 0; node < edges->node_count && count < MOST_CROSSINGS; node++) {
        TRY(progress_step(graph->suspects->heap->program->options.progress, node));
        each_edge (edge, edges, node) {
            uint32_t target = edges->targets[edge];
            if (LIKELY(!bitmap_has(graph->is_target, target)) || tree->position[node] == TREE_TOP)
                continue;
            count++;
            TRY(add_crossing(graph, tree->position[node], tree->position[target]));
        }
    }
    *is_whole = count < MOST_CROSSINGS;
    return NULL;
}

static struct error *spread(struct shrunk_graph *graph)
{
    struct top_child *children = graph->children.items;
    for (uint32_t index = 0; index < graph->children.count; index++) {
        children[index].is_pending = children[index].reaches;
        if (children[index].is_pending)
            TRY(vector_push(&graph->pending, index));
    }
    while (graph->pending.count > 0) {
        struct top_child *target = &children[graph->pending.items[--graph->pending.count]];
        target->is_pending = false;
        for (uint32_t number = target->first_source; number;) {
            const struct crossing *crossing = &graph->crossings.items[number - 1];
            struct top_child *source = &children[crossing->source];
            number = crossing->next;
            if (!(target->reaches & ~source->reaches))
                continue;
            source->reaches |= target->reaches;
            if (!source->is_pending)
                TRY(vector_push(&graph->pending, crossing->source));
            source->is_pending = true;
        }
    }
    return NULL;
}

static unsigned rank_of(const struct holder *holder)
{
    return (holder->kind == ROOT_STACK) + (unsigned)holder->is_possible;
}

// The holders come in the order of blame, and so of their ranks.
static void count_holders(const struct shrunk_graph *graph, uint32_t bit, struct root_count *result)
{
    const struct suspects *suspects = graph->suspects;
    const struct digraph *edges = &suspects->graph->edges;
    uint64_t count = 0;
    for (uint32_t node = edges->first_root; node < edges->node_count; node++) {
        const struct holder *holder = node_holder(suspects->graph, node);
        if (!(child_above(graph, suspects->retention->tree.position[node])->reaches & bit) ||
            (count > 0 && rank_of(holder) > rank_of(result->first[0])))
            continue;
        if (count < MOST_NAMED_ROOTS)
            result->first[count] = holder;
        count++;
    }
    result->count = cell_count(count);
}

// Only what a root dominates can be counted without the list of the top's children.
static void count_sole_root(const struct suspects *suspects, const struct suspect *suspect,
                            struct root_count *result)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    const struct holder *holder =
        node_blame(suspects->paths, tree->node_at[suspect->claims.items[0]]);
    uint32_t top = tree->position[suspects->graph->edges.first_root +
                                  (uint32_t)(holder - suspects->graph->holders.items)];
    vector_each (claim, &suspect->claims) {
        if (!subtree_has(tree, top, *claim))
            return;
    }
    *result = (struct root_count){cell_count(1), {holder}};
}

struct error *suspects_count_roots(const struct suspects *suspects, size_t count,
                                   struct root_count *results)
{
    struct heap *heap = suspects->heap;
    const struct dominator_tree *tree = &suspects->retention->tree;
    CLEANUP(shrunk_graph_deinit) struct shrunk_graph graph = {.suspects = suspects};
    uint32_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        count_sole_root(suspects, suspects->all.items[i], &results[i]);
        wanted |= results[i].first[0] ? 0 : UINT32_C(1) << i;
    }
    for (uint32_t child = TREE_TOP + 1; wanted && child < tree->size;
         child = subtree_end(tree, child)) {
        if (graph.children.count == MOST_CHILDREN)
            return NULL;
        TRY(vector_push(&graph.children, (struct top_child){.position = child}));
    }
    if (!wanted)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        vector_each (claim, &suspects->all.items[i]->claims)
            child_above(&graph, *claim)->reaches |= wanted & UINT32_C(1) << i;
    }
    bool is_whole;
    TRY(storage_new(&heap->storage, suspects->graph->edges.node_count / 64 + 1, &graph.is_target));
    paths_swap_redundant_edges(suspects->paths);
    struct error *error = find_crossings(&graph, &is_whole);
    paths_swap_redundant_edges(suspects->paths);
    if (error || !is_whole)
        return error;
    TRY(spread(&graph));
    for (size_t i = 0; i < count; i++) {
        if (wanted >> i & 1)
            count_holders(&graph, UINT32_C(1) << i, &results[i]);
    }
    return NULL;
}
