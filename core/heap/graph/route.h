// A route is a path by the addresses of its objects, so that it needs no graph.
#pragma once

#include "core/heap/graph/roots.h"

struct route {
    enum root_kind kind;
    const char *root_name;
    VECTOR(uint64_t) objects; // The root refers to the first.
};

static inline void route_deinit(struct route *route)
{
    vector_deinit(&route->objects);
}

#define AUTO_ROUTE CLEANUP(route_deinit)

// This appends the field or the index by which one object leads to another.
struct error *step_append_via(struct heap *heap, const struct roots *roots, uint64_t from,
                              uint64_t to, struct text *text) MUST_CHECK;

// This finds the route that node_path() would give, by a search that reads only the objects before
// the wanted one, and builds no graph. The route stays empty where that is not enough: for garbage,
// for what only the runtime or a stack holds, in a heap that is not at rest, and at any damage.
struct error *route_search(struct heap *heap, const struct roots *roots, uint64_t wanted,
                           struct route *route) MUST_CHECK;
