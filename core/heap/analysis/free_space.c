#include "core/heap/analysis/free_space.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/roots.h"

// This counts the keys of a sorted vector that lie below `key`.
#define count_below(vector, key)                                                                   \
    ((key) ? vector_count_keys_up_to((vector)->items, (vector)->count, sizeof(*(vector)->items),   \
                                     (key)-1)                                                      \
           : 0)

struct survey {
    const struct object_filter *filter;
    struct free_space *by_worker;
};

void free_space_deinit(struct free_space *space)
{
    vector_deinit(&space->holes);
    vector_deinit(&space->pins);
}

static struct error *note_holes(void *context, const struct object_batch *batch)
{
    const struct survey *survey = context;
    struct free_space *mine = &survey->by_worker[batch->worker];
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        if (object->type->is_free)
            TRY(vector_push(&mine->holes,
                            (struct hole){object->address, object->address + object->size,
                                          batch->run->region}));
    }
    return NULL;
}

static bool wants_run(void *context, const struct heap_run *run)
{
    const struct survey *survey = context;
    return filter_takes_run(survey->filter, run);
}

static struct error *gather(const struct free_space *theirs, struct free_space *space)
{
    vector_each (hole, &theirs->holes)
        TRY(vector_push(&space->holes, *hole));
    return NULL;
}

static void join_neighbours(struct free_space *space)
{
    size_t kept = 0;
    vector_each (hole, &space->holes) {
        struct hole *last = kept ? &space->holes.items[kept - 1] : NULL;
        if (last && last->end == hole->start && last->region == hole->region)
            last->end = hole->end;
        else
            space->holes.items[kept++] = *hole;
    }
    space->holes.count = kept;
}

struct error *heap_find_holes(struct heap *heap, const struct object_filter *filter,
                              struct free_space *space, struct partial *partial)
{
    TRY(heap_require_garbage(heap, "the free blocks"));
    AUTO_FREE struct free_space *by_worker =
        ALLOCATED(calloc(heap_workers(heap), sizeof(*by_worker)));
    struct heap_walk walk = {.label = "finding free space",
                             .visit = note_holes,

                             .wants = wants_run,
                             .context = &(struct survey){filter, by_worker}};
    struct error *error = heap_walk(heap, &walk, partial);
    for (unsigned worker = 0; worker < heap_workers(heap); worker++) {
        if (!error)
            error = gather(&by_worker[worker], space);
        free_space_deinit(&by_worker[worker]);
    }
    vector_sort_by_key(&space->holes);
    join_neighbours(space);
    return error;
}

struct error *heap_find_pins(struct heap *heap, struct free_space *space, struct partial *partial)
{
    if (!heap->map.tells_pins)
        return NULL;
    const struct roots *roots;
    TRY(heap_roots(heap, &roots, partial));
    vector_each (root, &roots->all) {
        if (root->is_pinning)
            TRY(vector_push(&space->pins, root->object));
    }
    vector_sort_by_key(&space->pins);
    size_t kept = 0;
    vector_each (pin, &space->pins) {
        if (kept == 0 || space->pins.items[kept - 1] != *pin)
            space->pins.items[kept++] = *pin;
    }
    space->pins.count = kept;
    return NULL;
}

static bool has_next(const struct heap *heap, const struct hole *hole)
{
    const struct heap_run *run = vector_find_range(&heap->runs, hole->end);
    return run && run->region == hole->region;
}

// What follows may be damage, or garbage that has lost its type.
struct error *hole_find_next(struct heap *heap, const struct hole *hole, struct heap_object *next)
{
    struct heap_object object;
    *next = (struct heap_object){0};
    if (!has_next(heap, hole))
        return NULL;
    struct error *error = heap_read_object(heap, hole->end, &object);
    if (!error)
        *next = object;
    return error_keep_fatal(error);
}

bool hole_is_pinned(const struct heap *heap, const struct free_space *space,
                    const struct hole *hole)
{
    const uint64_t *pin = vector_floor(&space->pins, hole->end);
    return has_next(heap, hole) && (hole->region->is_pinned || (pin && *pin == hole->end));
}

uint64_t region_free_bytes(const struct free_space *space, const struct heap_region *region)
{
    uint64_t bytes = 0;
    size_t end = count_below(&space->holes, region->end);
    for (size_t i = count_below(&space->holes, region->start); i < end; i++)
        bytes += space->holes.items[i].end - space->holes.items[i].start;
    return bytes;
}

uint64_t region_count_pins(const struct free_space *space, const struct heap_region *region)
{
    return count_below(&space->pins, region->end) - count_below(&space->pins, region->start);
}
