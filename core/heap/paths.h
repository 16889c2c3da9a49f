// Which objects are alive, and by what way. An object's path is the shortest from any of the
// program's own roots; failing that, from the runtime's; and only failing that, from a stack.
#pragma once

#include "core/heap/graph.h"

struct paths {
    uint32_t *previous;      // by node, on its path; a holder's is itself, a dead object's NO_NODE
    struct digraph reversed; // built by heap_each_path()
};

// Fills in heap->paths, and heap->graph before it. All else here needs them.
struct error *heap_find_paths(struct heap *heap, struct partial *partial) MUST_CHECK;
void paths_destroy(struct paths *paths);

static inline bool node_is_live(const struct heap *heap, uint32_t node)
{
    return heap->paths->previous[node] != NO_NODE;
}

// Where a live node's path begins.
const struct holder *node_blame(const struct heap *heap, uint32_t node);

// The same for all nodes at once, as the holders' nodes; NO_NODE for the dead. The caller frees the
// array with storage_free().
struct error *heap_blame_all(struct heap *heap, uint32_t **holders) MUST_CHECK;

struct path {
    const struct holder *holder;
    VECTOR(uint32_t) nodes; // from the object that the holder refers to; none for a dead object
};

static inline void path_deinit(struct path *path)
{
    vector_deinit(&path->nodes);
}

#define AUTO_PATH CLEANUP(path_deinit)

struct error *node_path(const struct heap *heap, uint32_t node, struct path *path) MUST_CHECK;

typedef struct error *path_visitor(void *context, const struct path *path);

// The node's own path, and then the shortest from each other root, in the order of blame.
struct error *heap_each_path(struct heap *heap, uint32_t node, path_visitor *visit, void *context)
    MUST_CHECK;

// What leads to the object at this step: at 0 a root's name, and after that a field or an index.
struct error *path_append_via(struct heap *heap, const struct path *path, size_t step,
                              struct text *text) MUST_CHECK;

// As "Shop.Cache.Entries._entries[7].value", without the middle of a long one.
struct error *path_append(struct heap *heap, const struct path *path, struct text *text) MUST_CHECK;
