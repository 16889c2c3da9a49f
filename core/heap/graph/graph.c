// The graph's nodes; edges.c joins them.

#include "core/heap/graph/graph.h"

#include <inttypes.h>

#include "core/heap/graph/edges.h"
#include "core/heap/walk/walk.h"

enum {
    BYTES_PER_NODE = 32 // about the least that the graph and its analyses take together
};

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    digraph_deinit(&graph->edges);
    vector_deinit(&graph->holders);
    storage_free(graph->ranks);
    storage_free(graph->node_types);
    map_deinit(&graph->dependent_statics);
    arena_deinit(&graph->arena);
    free(graph);
}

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
            struct holder holder = {root->kind, root->name, root, 0, root->is_possible};
            if (on_stacks)
                holder.name = ALLOCATED(arena_format(&graph->arena, "%sstack of thread %" PRIu64,
                                                     root->is_possible ? "possible root: " : "",
                                                     root->thread));
            TRY(vector_push(&graph->holders, holder));
        }
        vector_last(&graph->holders)->root_count++;
        if (root->kind == ROOT_STATIC && root->strength == EDGE_DEPENDENT)
            TRY(map_put(&graph->dependent_statics, root->object, root));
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
            objects += (uint64_t)__builtin_popcountll(run->starts[word]);
        }
    }
    TRY(add_holders(graph, false));
    TRY(vector_push(&graph->holders,
                    (struct holder){.kind = ROOT_RUNTIME, .name = "frozen object"}));
    uint64_t certain = graph->holders.count;
    TRY(add_holders(graph, true));
    if (objects + graph->holders.count >= NO_NODE - 1)
        return graph_too_large("objects");
    graph->edges.first_root = (uint32_t)objects;
    graph->edges.first_doubtful_root = (uint32_t)(objects + certain);
    graph->edges.node_count = (uint32_t)(objects + graph->holders.count);
    return NULL;
}

static struct error *find_rules(struct graph *graph)
{

    const struct library_rule *table = graph->heap->program->runtime.objects.library_rules;
    graph->type_count = graph->heap->types.count;
    graph->rules =
        ALLOCATED(arena_new(&graph->arena, const struct library_rule *, graph->type_count));
    for (size_t index = 0; index < graph->type_count; index++) {
        struct heap_type *type = graph->heap->types.items[index];

        const char *name;
        TRY(heap_type_name(graph->heap, type, &name));
        graph->rules[index] = library_rule_find(type->element_size == 0 ? table : NULL, name);
    }
    return NULL;
}

static struct error *build(struct graph *graph)
{
    TRY(number_nodes(graph));
    TRY(find_rules(graph));
    TRY(storage_expect(&graph->heap->storage, (uint64_t)graph->edges.node_count * BYTES_PER_NODE));
    return graph_add_edges(graph);
}

struct error *graph_create(struct heap *heap, const struct roots *roots,
                           const struct partial *omissions, struct graph **result)
{
    struct graph *graph = ALLOCATED(calloc(1, sizeof(*graph)));
    *graph = (struct graph){.heap = heap, .roots = roots, .omissions = *omissions};
    struct error *error = build(graph);
    if (error)
        graph_destroy(graph);
    else
        *result = graph;
    return error;
}

uint32_t node_at(const struct graph *graph, uint64_t address)
{
    const struct heap_run *run = vector_find_range(&graph->heap->runs, address);
    return run ? node_in_run(graph, run, address) : NO_NODE;
}

struct error *node_of_object(const struct graph *graph, uint64_t address, uint32_t *node)
{
    *node = node_at(graph, address);
    if (*node != NO_NODE)
        return NULL;
    struct heap_object object;
    struct partial reported = {0};
    TRY(heap_object_at(graph->heap, address, &object, &reported));
    return error_create(ERROR_NOT_FOUND, "no object is at 0x%" PRIx64 "; `objects` lists them",
                        address);
}

uint64_t node_address(const struct graph *graph, uint32_t node)
{
    const struct heap_run *run = graph->heap->runs.items;
    for (size_t left = graph->heap->runs.count; left > 1; left -= left / 2) {
        if (run[left / 2].ranks[0] <= node)
            run += left / 2;
    }
    size_t word = 0;
    for (size_t left = run_index_words(graph->heap, run); left > 1; left -= left / 2) {
        if (run->ranks[word + left / 2] <= node)
            word += left / 2;
    }
    uint64_t bits = run->starts[word];
    for (uint32_t earlier = run->ranks[word]; earlier < node; earlier++)
        bits &= bits - 1;
    return run->start +
           ((word * 64 + (uint64_t)__builtin_ctzll(bits)) << graph->heap->alignment_shift);
}

struct error *node_object(const struct graph *graph, uint32_t node, struct heap_object *object)
{
    return heap_read_object(graph->heap, node_address(graph, node), object);
}

static int compare_with_root(const void *object, const void *root)
{
    return compare_u64(*(const uint64_t *)object, ((const struct root *)root)->object);
}

const char *holder_root_name(const struct holder *holder, uint64_t object)
{
    if (holder->root_count == 0)
        return holder->name;
    const struct root *root =
        bsearch(&object, holder->roots, holder->root_count, sizeof(*root), compare_with_root);
    return root ? root->name : holder->name;
}

const struct root *graph_dependent_static(const struct graph *graph, uint64_t from, uint64_t to)
{
    const struct root *root = map_get(&graph->dependent_statics, to);
    return root && root->key == from ? root : NULL;
}
