// A reader fetches the edges of many nodes at once, so that nobody waits for each by itself. Where
// the graph is in files, it takes as many nodes as fit in memory, and reads in the files' order.
#pragma once

#include "core/heap/digraph/digraph.h"

struct fetched_edges {
    const uint32_t *targets;
    uint32_t first;
    uint32_t count;
};

struct edge_reader {
    const struct digraph *graph;
    uint32_t capacity;
    struct fetched_edges *fetched; // This has the edges of each node of the last fetch.

    // These two are NULL unless the graph is in files.
    uint32_t *order;
    uint32_t *copies;
};

// The reader takes the memory that the storage's focus leaves. Deinit it even after a failure.
struct error *edge_reader_init(struct edge_reader *reader, const struct digraph *graph,
                               const struct storage *storage) MUST_CHECK;
void edge_reader_deinit(struct edge_reader *reader);

// This fetches the edges of the first nodes, and returns the number of those.
uint32_t edge_reader_fetch(struct edge_reader *reader, const uint32_t *nodes, uint32_t count);
