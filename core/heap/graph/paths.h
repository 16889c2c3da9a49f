// Paths say which objects are alive, and by what way. An object's path starts from one of the
// program's own roots; failing that, from the runtime's; and then from a local. Only after those
// does it pass a soft reference, and last of all it starts from a possible root. Among equals it
// avoids lists of peers and what serves a request, then it prefers a static, and then it is the
// shortest.
#pragma once

#include "core/heap/graph/graph.h"
#include "core/heap/graph/route.h"

// This is an edge of the graph, with the target that swapping would give it.
struct set_aside_edge {
    uint32_t edge;
    uint32_t other_target;
};

struct paths {
    struct heap *heap;
    struct graph *graph;

    // This has the node before each node on its path. A holder has itself, and a dead object has
    // NO_NODE.
    uint32_t *previous;

    struct digraph reversed; // paths_each_to() builds this on first use.

    // These are the soft references to what is also held strongly, and the possible roots of what
    // is held for certain. They take no share of what they refer to.
    VECTOR(struct set_aside_edge) redundant_edges;

    bool may_miss_live; // What only unlisted roots hold could not be told from garbage.
    struct partial omissions;
};

void paths_destroy(struct paths *paths);

// This makes each redundant edge lead back to its own node, or on the second call restores it.
void paths_swap_redundant_edges(struct paths *paths);

static inline bool node_is_live(const struct paths *paths, uint32_t node)
{
    return paths->previous[node] != NO_NODE;
}

// This gives the holder at which a live node's path begins.
const struct holder *node_blame(const struct paths *paths, uint32_t node);

// This does the same for all nodes at once. It gives each one's holder as a node, or NO_NODE for a
// dead object. The caller frees the array with storage_free().
struct error *paths_blame_all(const struct paths *paths, uint32_t **holders) MUST_CHECK;

struct path {
    const struct holder *holder;

    // The first node is the object that the holder refers to. A dead object's path has none.
    VECTOR(uint32_t) nodes;
};

static inline void path_deinit(struct path *path)
{
    vector_deinit(&path->nodes);
}

#define AUTO_PATH CLEANUP(path_deinit)

struct error *node_path(const struct paths *paths, uint32_t node, struct path *path) MUST_CHECK;

typedef struct error *path_visitor(void *context, const struct path *path);

struct path_choice {
    bool leaves_out_stacks;
    bool merges_tails; // A path ends at the first object that an earlier one has passed.
};

// This visits the node's own path, and then one from each other root, in the order of blame.
struct error *paths_each_to(struct paths *paths, uint32_t node, const struct path_choice *choice,
                            path_visitor *visit, void *context) MUST_CHECK;

// The path must have a node, and the route must be empty.
struct error *path_route(const struct graph *graph, const struct path *path, struct route *route)
    MUST_CHECK;

// This appends what leads to the object at this step: at 0 a root's name, and after that a field or
// an index.
struct error *path_append_via(const struct graph *graph, const struct path *path, size_t step,
                              struct text *text) MUST_CHECK;

// This appends a path such as "Shop.Cache.Entries._entries[7].value", and leaves out the middle of
// a long one.
struct error *path_append(const struct graph *graph, const struct path *path, struct text *text)
    MUST_CHECK;

// This does the same with a line for each step, which ends with the type that the step leads to.
struct error *path_append_steps(const struct graph *graph, const struct path *path,
                                struct text *text) MUST_CHECK;
