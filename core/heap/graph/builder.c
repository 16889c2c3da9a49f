#include "core/heap/graph/builder.h"

#include <inttypes.h>

#include "core/heap/graph/edges.h"

enum {
    BYTES_PER_NODE = 28 // The graph and its analyses together take at least about so much.
};

static bool belong_together(const struct root *a, const struct root *b)
{
    if (a->kind != b->kind || a->is_possible != b->is_possible)
        return false;
    return a->kind == ROOT_STACK ? a->thread == b->thread : a->name == b->name;
}

static struct error *add_holders(struct graph *graph, bool on_stacks)
{
    const struct root *previous = NULL;
    vector_each (root, &graph->roots->all) {
        if ((root->kind == ROOT_STACK) != on_stacks)
            continue;
        if (!previous || !belong_together(previous, root)) {
            struct holder holder = {root->kind, root->name, root, .is_possible = root->is_possible};
            if (on_stacks)
                holder.name = ALLOCATED(arena_format(&graph->arena, "%sstack of thread %" PRIu64,
                                                     root->is_possible ? "possible root: " : "",
                                                     root->thread));
            TRY(vector_push(&graph->holders, holder));
        }
        vector_last(&graph->holders)->root_count++;
        previous = root;
    }
    return NULL;
}

static struct error *number_nodes(struct graph *graph)
{
    TRY(storage_new(&graph->heap->storage, heap_index_words(graph->heap), &graph->ranks));
    uint32_t *rank = graph->ranks;
    uint64_t objects = 0;
    vector_each (run, &graph->heap->runs) {
        run->ranks = rank;
        for (size_t word = 0, words = run_index_words(graph->heap, run); word < words; word++) {
            *rank++ = (uint32_t)objects;
            objects += count_bits(run->starts[word]);
        }
    }
    TRY(add_holders(graph, false));
    TRY(vector_push(&graph->holders,
                    (struct holder){.kind = ROOT_RUNTIME, .name = "frozen object"}));
    uint64_t certain = graph->holders.count;
    TRY(add_holders(graph, true));
    if (graph->heap->moving_size > 0)
        TRY(vector_push(&graph->holders,
                        (struct holder){.kind = ROOT_STACK,
                                        .name = "possible root: objects that were being moved",
                                        .is_possible = true}));
    if (graph->heap->map.unlisted_roots.most > 0)
        TRY(vector_push(&graph->holders,
                        (struct holder){.kind = ROOT_STACK,
                                        .name = "possible root: not recorded in the heap dump",
                                        .is_possible = true,
                                        .is_unlisted = true}));
    if (objects + graph->holders.count >= NO_NODE - 1)
        return graph_too_large("objects");
    graph->edges.first_root = (uint32_t)objects;
    graph->edges.first_doubtful_root = (uint32_t)(objects + certain);
    graph->edges.node_count = (uint32_t)(objects + graph->holders.count);
    return NULL;
}

static struct error *find_rules(struct graph *graph)
{
    graph->type_count = graph->heap->types.count;
    graph->rules =
        ALLOCATED(arena_new(&graph->arena, const struct library_rule *, graph->type_count));
    for (size_t index = 0; index < graph->type_count; index++)
        TRY(heap_type_rule(graph->heap, graph->heap->types.items[index], &graph->rules[index]));
    return NULL;
}

struct error *graph_link(struct graph *graph)
{
    TRY(storage_expect(&graph->heap->storage, (uint64_t)graph->edges.node_count * BYTES_PER_NODE));
    return graph_add_edges(graph);
}

struct error *graph_create(struct heap *heap, const struct roots *roots,
                           const struct partial *omissions, struct graph **result)
{
    struct graph *graph = ALLOCATED(calloc(1, sizeof(*graph)));
    *graph = (struct graph){.heap = heap, .roots = roots, .omissions = *omissions};
    struct error *error = number_nodes(graph);
    if (!error)
        error = find_rules(graph);
    if (error)
        graph_destroy(graph);
    else
        *result = graph;
    return error;
}
