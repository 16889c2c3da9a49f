// These functions give a heap's index, paths and retained sizes from the folder of `--cache`, or
// else work them out and keep them there. Without that option they only work them out.
//
// The roots and the types are read anew in each run, since they depend on the files at hand, and
// are part of the keys. A failure to keep something goes in the program's `cache_problem`.
#pragma once

#include "core/heap/graph/retention.h"

// Each key is 0 until its step is done, and stays so if nothing may be kept.
struct heap_cache {
    uint64_t index_key;
    uint64_t paths_key;
};

// This is heap_index().
struct error *heap_cache_index(struct heap_cache *cache, struct heap *heap, struct partial *partial)
    MUST_CHECK;

// The omissions are those of the index and the roots. The caller destroys the graph and the paths,
// even after a failure.
struct error *heap_cache_paths(struct heap_cache *cache, struct heap *heap,
                               const struct roots *roots, const struct partial *omissions,
                               struct graph **graph, struct paths **paths) MUST_CHECK;

struct error *heap_cache_retention(const struct heap_cache *cache, struct paths *paths,
                                   struct retention **result) MUST_CHECK;
