// Which objects a listing or a histogram is about.
#pragma once

#include "core/heap/walk/walk.h"

enum liveness {
    LIVE_OR_DEAD,
    ONLY_LIVE, // a root reaches it, if only a possible one
    ONLY_DEAD,
};

// A zeroed filter takes every object.
struct object_filter {
    const char *type_glob;
    bool with_subtypes; // A type also matches by a base class or an interface.
    bool only_exceptions;
    uint64_t type_id;
    const char *generation;
    uint64_t min_size;
    uint64_t max_size; // 0 for no limit
    enum liveness liveness;
};

typedef struct error *object_visitor(void *context, const struct heap_object *object,
                                     const struct heap_region *region);

// Visits objects in address order. Free space is no object.
struct error *heap_each_object(struct heap *heap, const struct object_filter *filter,
                               object_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

// Walks the heap, having built what filter_takes_object() needs.
struct error *filter_walk(const struct object_filter *filter, struct heap *heap,
                          const struct heap_walk *walk, struct partial *partial) MUST_CHECK;

struct error *filter_takes_type(const struct object_filter *filter, struct heap *heap,
                                struct heap_type *type, bool *takes) MUST_CHECK;

static inline bool filter_takes_run(const struct object_filter *filter, const struct heap_run *run)
{
    return !filter->generation || equal(filter->generation, run->region->generation);
}

static inline bool filter_takes_size(const struct object_filter *filter, uint64_t size)
{
    return size >= filter->min_size && (!filter->max_size || size <= filter->max_size);
}

// Whether filter_takes_object() can refuse anything.
static inline bool filter_looks_at_objects(const struct object_filter *filter)
{
    return filter->min_size || filter->max_size || filter->liveness != LIVE_OR_DEAD;
}

bool filter_takes_object(const struct object_filter *filter, const struct heap *heap,
                         const struct heap_run *run, const struct heap_object *object);
