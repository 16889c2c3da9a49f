#include "core/heap/digraph/edge_reader.h"

#include <string.h>

enum {
    NODES_IN_CACHE = 256,
    BUCKETS = 1024,
    COPIES_PER_NODE = 3,
    MOST_COPIED = 1024, // A node with more edges has pages of its own, and is read in place.
    BYTES_PER_NODE = sizeof(struct fetched_edges) + (1 + COPIES_PER_NODE) * sizeof(uint32_t),
};

struct error *edge_reader_init(struct edge_reader *reader, const struct digraph *graph,
                               const struct storage *storage)
{
    uint64_t fitting = min_u64(storage->focus_left / BYTES_PER_NODE, graph->node_count);
    *reader = (struct edge_reader){graph, .capacity = (uint32_t)max_u64(fitting, NODES_IN_CACHE)};
    reader->fetched = ALLOCATED(calloc(reader->capacity, sizeof(*reader->fetched)));
    if (!storage->is_short)
        return NULL;
    reader->order = ALLOCATED(calloc(reader->capacity, sizeof(*reader->order)));
    reader->copies = ALLOCATED(calloc(reader->capacity, COPIES_PER_NODE * sizeof(*reader->copies)));
    return NULL;
}

void edge_reader_deinit(struct edge_reader *reader)
{
    free(reader->fetched);
    free(reader->order);
    free(reader->copies);
}

static inline struct fetched_edges find_edges(const struct digraph *graph, uint32_t node)
{
    uint32_t first = first_edge(graph, node);
    return (struct fetched_edges){graph->targets + first, first,
                                  first_edge(graph, node + 1) - first};
}

static void copy_in_order(struct edge_reader *reader, const uint32_t *nodes, uint32_t count)
{
    uint32_t width = reader->graph->node_count / BUCKETS + 1;
    uint32_t starts[BUCKETS + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[nodes[i] / width + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (uint32_t i = 0; i < count; i++)
        reader->order[starts[nodes[i] / width]++] = i;

    uint32_t *copy = reader->copies;
    uint64_t room = (uint64_t)reader->capacity * COPIES_PER_NODE;
    for (uint32_t i = 0; i < count; i++) {
        struct fetched_edges *edges = &reader->fetched[reader->order[i]];
        *edges = find_edges(reader->graph, nodes[reader->order[i]]);
        if (edges->count > min_u64(room, MOST_COPIED))
            continue;
        edges->targets = memcpy(copy, edges->targets, edges->count * sizeof(*copy));
        copy += edges->count;
        room -= edges->count;
    }
}

uint32_t edge_reader_fetch(struct edge_reader *reader, const uint32_t *nodes, uint32_t count)
{
    count = (uint32_t)min_u64(count, reader->capacity);
    if (reader->order && count >= NODES_IN_CACHE) {
        copy_in_order(reader, nodes, count);
        return count;
    }
    const struct digraph graph = *reader->graph;
    for (uint32_t i = 0; i < count; i++)
        sums_prefetch(&graph.degrees, nodes[i]);
    for (uint32_t i = 0; i < count; i++) {
        reader->fetched[i] = find_edges(&graph, nodes[i]);
        __builtin_prefetch(reader->fetched[i].targets);
    }
    return count;
}
