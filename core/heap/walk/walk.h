// A walk goes through a heap's runs and hands their objects over in batches. After a bad object or
// missing memory it resumes at the next sound object, and records the bytes skipped.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

enum {
    MOST_LANES = 8 // One worker scans at most so many lanes in step.
};

struct heap_damage {
    uint64_t address;
    uint64_t previous; // This is the last good object before it in its run, or 0.
    uint64_t bytes_skipped;
    const char *problem;
};

struct heap_walk {
    const char *label;
    struct error *(*visit)(void *context, const struct object_batch *batch);

    // If this is NULL, damage makes the result partial.
    struct error *(*visit_damage)(void *context, unsigned worker, const struct heap_damage *damage);

    // This may move the lanes past sound objects that it deals with itself, which are then not
    // visited. It may be NULL.
    void (*pass_over)(void *context, unsigned worker, struct scan_lane *lanes, size_t lane_count);

    // This says whether to walk a run. It may be NULL.
    bool (*wants)(void *context, const struct heap_run *run);
    void *context;

    // If this is set, objects come in address order on the calling thread, instead of in any order
    // on heap_workers() threads.
    bool in_order;
};

static inline unsigned heap_workers(const struct heap *heap)
{
    return heap->program->options.workers;
}

struct error *heap_walk(struct heap *heap, const struct heap_walk *walk, struct partial *partial)
    MUST_CHECK;

// This serves a caller that has reported the index's omissions, which would otherwise count twice.
static inline struct error *heap_walk_again(struct heap *heap, const struct heap_walk *walk)
{
    struct partial reported = {0};
    return heap_walk(heap, walk, &reported);
}

// This is like heap_read_object(), but the object need not be in a known region. It may not pass
// `end`.
struct error *heap_read_object_before(struct heap *heap, uint64_t address, uint64_t end,
                                      struct heap_object *object) MUST_CHECK;

// This scans a lane on the command's thread until it has `wanted` objects or ends. After a failure
// the lane has the objects before the place that it could not read, and is at that place.
struct error *heap_scan_alone(struct heap *heap, struct window *window, struct scan_lane *lane,
                              size_t wanted) MUST_CHECK;

// This does the same on any thread, with that thread's own cache of types.
struct error *heap_scan_with(struct heap *heap, struct type_cache *types, struct window *window,
                             struct scan_lane *lane, size_t wanted) MUST_CHECK;
