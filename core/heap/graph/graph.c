#include "core/heap/graph/graph.h"

#include <inttypes.h>

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    digraph_deinit(&graph->edges);
    vector_deinit(&graph->holders);
    storage_free(graph->ranks);
    storage_free(graph->node_types);
    arena_deinit(&graph->arena);
    free(graph);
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
