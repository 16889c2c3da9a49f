// This file makes a heap from what its plugin's `map_heap` says.

#include <inttypes.h>

#include "core/heap/walk/description.h"
#include "core/heap/walk/salvage.h"
#include "core/heap/walk/unfinished.h"

static struct error *add_run(struct heap *heap, const struct heap_region *region, uint64_t start,
                             uint64_t end)
{
    if (start >= end)
        return NULL;
    heap->size += end - start;
    return vector_push(&heap->runs,
                       (struct heap_run){.start = start, .end = end, .region = region});
}

static struct error *cut_into_runs(struct heap *heap)
{
    const struct heap_map *map = &heap->map;
    size_t next_gap = 0;
    uint64_t previous_end = 0;
    vector_each (region, &map->regions) {
        if (region->start < previous_end)
            return error_create(ERROR_CORRUPT,
                                "the collector's region at 0x%" PRIx64
                                " overlaps another; take another dump",
                                region->start);
        previous_end = region->end;
        if (region->is_moving) {
            heap->moving_size += region->end - region->start;
            continue;
        }

        uint64_t start = region->start;
        for (; next_gap < map->gaps.count && map->gaps.items[next_gap].start < region->end;
             next_gap++) {
            const struct address_range *gap = &map->gaps.items[next_gap];
            if (gap->start < start || gap->end < gap->start)
                continue;
            TRY(add_run(heap, region, start, align_down(gap->start, map->alignment)));
            start = align_down(gap->end, map->alignment);
        }
        TRY(add_run(heap, region, start, region->end));
    }
    return NULL;
}

static struct error *map_regions(struct heap *heap)
{
    struct program *program = heap->program;
    TRY(type_cache_init(&heap->cache));
    if (heap->lacks_regions) {
        TRY(program->runtime.collector.salvage(program->instance, &heap->map));
        return description_check_map(&heap->map);
    }
    struct error *error = program->runtime.map_heap(program->instance, &heap->map);
    // If the dump was cut off, allocation buffers may be unknown, but a walk gets past them.
    if (error && error->code == ERROR_FAULT && program->target->bytes_cut_off &&
        heap->map.regions.count > 0)
        error_destroy(TAKE(error));
    TRY(error);
    TRY(description_check_map(&heap->map));
    if (program->loss)
        TRY(heap_salvage_regions(heap));
    heap->alignment_shift = (unsigned)__builtin_ctz(heap->map.alignment);
    vector_sort_by_key(&heap->map.regions);
    if (heap->map.state == HEAP_UNWALKABLE)
        return NULL;
    if (heap->map.source != OBJECTS_TRACED)
        TRY(heap_find_unfinished(heap));
    vector_sort_by_key(&heap->map.gaps);
    return cut_into_runs(heap);
}

static struct error *create(struct program *program, bool lacks_regions, struct heap **result)
{
    struct heap *heap = ALLOCATED(calloc(1, sizeof(*heap)));
    heap->program = program;
    heap->lacks_regions = lacks_regions;
    heap->map.is_glimpse = program->glimpses_heap;
    pthread_mutex_init(&heap->type_lock, NULL);
    struct error *error = map_regions(heap);
    if (error)
        heap_destroy(heap);
    else
        *result = heap;
    return error;
}

struct error *program_heap(struct program *program, struct heap **result)
{
    const struct hooks *runtime = &program->runtime;
    TRY(program_require(program, runtime->map_heap && runtime->describe_type && runtime->scan,
                        "a heap"));
    if (!program->heap)
        TRY(create(program, false, &program->heap));
    *result = program->heap;
    return NULL;
}

struct error *program_objects(struct program *program, struct heap **result)
{
    if (!program->heap_without_regions) {
        AUTO_ERROR struct error *error = program_heap(program, result);
        if (!error || error->code != ERROR_FAULT || program->target->is_live ||
            !program_offers(program, collector.salvage))
            return TAKE(error);
        TRY(create(program, true, &program->heap_without_regions));
    }
    *result = program->heap_without_regions;
    return NULL;
}
