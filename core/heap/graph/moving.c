#include "core/heap/graph/moving.h"

struct held_search {
    const struct graph *graph;
    bool *is_held; // Each object has a flag.
    struct window window;
};

static void held_search_deinit(struct held_search *search)
{
    storage_free(search->is_held);
    window_deinit(&search->window);
}

static void search_window(struct held_search *search)
{
    struct reference_encoding encoding = search->graph->heap->map.references;
    struct bytes bytes = search->window.bytes;
    for (size_t at = 0; at + encoding.size <= bytes.size; at += encoding.size) {
        uint64_t stored = encoding.size == sizeof(uint64_t) ? load_u64(bytes.data + at)
                                                            : load_u32(bytes.data + at);
        uint32_t node =
            stored ? node_at(search->graph, reference_decode(encoding, stored)) : NO_NODE;
        if (node != NO_NODE)
            search->is_held[node] = true;
    }
}

// A dumper may leave out the part of a region that was never used.
static struct error *search_range(struct held_search *search, uint64_t start, uint64_t end)
{
    struct program *program = search->graph->heap->program;
    for (; start < end; start += search->window.bytes.size) {
        TRY(progress_check(program->options.progress));
        struct error *error =
            target_window(program->target, start, min_u64(end - start, MIB), &search->window);
        if (error)
            return error_keep_fatal(error);
        search_window(search);
    }
    return NULL;
}

// A copy may lie beyond the end of a region, and its original be overwritten already.
struct error *moving_each_held(const struct graph *graph, held_visitor *visit, void *context)
{
    CLEANUP(held_search_deinit) struct held_search search = {.graph = graph};
    TRY(storage_new(&graph->heap->storage, graph->edges.node_count, &search.is_held));
    const struct heap_map *map = &graph->heap->map;
    vector_each (region, &map->regions) {
        uint64_t end = max_u64(region->end, region->start + region->committed);
        if (region != vector_last(&map->regions))
            end = min_u64(end, region[1].start);
        if (region->is_moving || region->takes_survivors)
            TRY(search_range(&search, region->is_moving ? region->start : region->end, end));
    }
    for (uint32_t node = 0; node < graph->edges.first_root; node++) {
        if (search.is_held[node])
            TRY(visit(context, graph, node));
    }
    return NULL;
}
