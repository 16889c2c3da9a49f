// This file chooses which objects a listing or a histogram is about.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/walk.h"

// A selection is a filter at work on one heap.
struct selection {
    const struct object_filter *filter;
    const struct paths *paths; // selection_walk() finds these, if the filter asks what is alive.
};

struct error *selection_walk(struct selection *selection, struct heap *heap,
                             const struct heap_walk *walk, struct partial *partial) MUST_CHECK;

static inline bool filter_takes_run(const struct object_filter *filter, const struct heap_run *run)
{
    return !filter->generation || string_equal(filter->generation, run->region->generation);
}

static inline bool filter_takes_size(const struct object_filter *filter, uint64_t size)
{
    return size >= filter->min_size && (!filter->max_size || size <= filter->max_size);
}

// This says whether selection_takes_object() can refuse anything.
static inline bool filter_looks_at_objects(const struct object_filter *filter)
{
    return filter->min_size || filter->max_size || filter->liveness != LIVE_OR_DEAD;
}

bool selection_takes_object(const struct selection *selection, const struct heap_run *run,
                            const struct heap_object *object);
