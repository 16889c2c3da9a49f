#include "runtimes/dotnet/regions/regions.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/gc/variables.h"
#include "runtimes/dotnet/regions/collecting.h"

enum {
    MOST_REGIONS = 1 << 22,
    SEGMENT_IS_FROZEN = 1,
};

struct mapper {
    struct dotnet_gc *gc;
    struct heap_map *map;
    region_origins origins;
    bool
        is_planning; // The collector has begun to plan, and cuts regions after their last survivor.
};

static struct error *add_region(struct mapper *mapper, struct heap_region region,
                                struct region_origin origin)
{
    TRY(vector_push(&mapper->origins, origin));
    return vector_push(&mapper->map->regions, region);
}

static struct error *read_region(const struct mapper *mapper, const struct gc_heap *heap,
                                 uint64_t segment, struct heap_region *region)
{
    struct layout *layout = &mapper->gc->layout;
    uint64_t committed_end;
    uint64_t reserved_end;
    uint64_t flags;
    TRY(layout_read_word(layout, GC_SEGMENT_MEM, segment, &region->start));
    TRY(layout_read_word(layout, GC_SEGMENT_ALLOCATED, segment, &region->end));
    TRY(layout_read_word(layout, GC_SEGMENT_COMMITTED, segment, &committed_end));
    TRY(layout_read_word(layout, GC_SEGMENT_RESERVED, segment, &reserved_end));
    TRY(layout_read_word(layout, GC_SEGMENT_FLAGS, segment, &flags));

    // The region that is being allocated in has a stale `allocated`.
    if (segment == heap->ephemeral_segment && !mapper->is_planning)
        region->end = heap->alloc_allocated;
    if (flags & SEGMENT_IS_FROZEN)
        region->generation = "frozen";
    if (region->start > region->end || region->end > committed_end || committed_end > reserved_end)
        return gc_broken("bounds of a region are out of order");
    // Objects begin a few words into a region, or a whole page of any size into a segment.
    uint64_t base =
        flags & SEGMENT_IS_FROZEN ? region->start : align_down(region->start, SMALLEST_PAGE);
    region->committed = committed_end - base;
    region->reserved = reserved_end - base;
    return NULL;
}

// This moves the end of the last region, from where the generation starts, to a region of its own.
static struct error *split_off_generation(struct mapper *mapper, const struct gc_heap *heap,
                                          unsigned number)
{
    struct dotnet_gc *gc = mapper->gc;
    int64_t offset;
    struct heap_region *older = vector_last(&mapper->map->regions);
    struct heap_region younger = *older;
    TRY(gc_read_offset(gc, GC_VARS_GENERATION_OFFSETS, GC_GENERATION_OFFSETS_ALLOCATION_START,
                       &offset));
    TRY(target_read_word(gc->target,
                         heap->generation_table + number * gc->generation_size + (uint64_t)offset,
                         &younger.start));
    if (mapper->is_planning)
        younger.start = min_u64(younger.start, older->end);
    if (younger.start < older->start || younger.start > older->end)
        return gc_broken("young generations are outside their segment");
    uint64_t older_share = younger.start - older->start;
    older->end = younger.start;
    older->committed = older->reserved = older_share;
    younger.committed -= older_share;
    younger.reserved -= older_share;
    younger.generation = gc_generation_name(number);
    younger.takes_allocations = number == 0;
    return add_region(mapper, younger, (struct region_origin){heap->ephemeral_segment, number});
}

static struct error *map_generation(struct mapper *mapper, const struct gc_heap *heap,
                                    unsigned heap_number, unsigned number)
{
    struct dotnet_gc *gc = mapper->gc;
    struct heap_map *map = mapper->map;
    uint64_t generation = heap->generation_table + number * gc->generation_size;
    uint64_t segment;
    TRY(layout_read_word(&gc->layout, GC_GENERATION_START_SEGMENT, generation, &segment));
    // The segment that the young generations share is on the oldest one's list.
    if (gc->has_segments && number < GC_OLDEST)
        segment = 0;
    struct list_guard guard = {.items = "regions"};
    while (segment) {
        TRY(list_guard_step(&guard, segment));
        if (map->regions.count >= MOST_REGIONS)
            return gc_broken("number of regions is absurd");
        struct heap_region region = {.generation = gc_generation_name(number), .heap = heap_number};
        region.takes_allocations = number == 0 || number > GC_OLDEST;
        region.is_pinned = number == GC_GENERATIONS - 1;
        TRY(read_region(mapper, heap, segment, &region));
        TRY(add_region(mapper, region, (struct region_origin){segment, number}));
        if (gc->has_segments && segment == heap->ephemeral_segment) {
            TRY(split_off_generation(mapper, heap, 1));
            TRY(split_off_generation(mapper, heap, 0));
        }
        TRY(layout_read_word(&gc->layout, GC_SEGMENT_NEXT, segment, &segment));
    }
    // The collector plans with the context of gen0.
    if (number > 0 || mapper->is_planning)
        return NULL;
    uint64_t context;
    TRY(layout_get(&gc->layout, GC_GENERATION_CONTEXT, &context));
    return gc_add_allocation_context(gc, generation + context, map);
}

static struct error *map_regions(struct mapper *mapper)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_list_heaps(mapper->gc, &heaps));
    for (unsigned heap = 0; heap < heaps.count; heap++) {
        for (unsigned generation = 0; generation < GC_GENERATIONS; generation++)
            TRY(map_generation(mapper, &heaps.items[heap], heap, generation));
    }
    return NULL;
}

void gc_describe_heap(struct heap_map *map)
{
    map->alignment = GC_ALIGNMENT;
    map->header_size = GC_LENGTH_OFFSET + sizeof(uint32_t);
    map->plain_header = (struct plain_header){.type_mask = ~(uint64_t)GC_TYPE_POINTER_FLAGS,
                                              .length_offset = GC_LENGTH_OFFSET};
    map->references = type_object.encoding;
    map->dependent_link = "(dependent handle)";
    map->tells_pins = true;
}

struct error *gc_map_heap(struct dotnet_gc *gc, context_adder *add_contexts, struct heap_map *map)
{
    gc_describe_heap(map);

    struct gc_activity activity;
    TRY(gc_read_activity(gc, &activity));
    struct mapper mapper = {.gc = gc, .map = map, .is_planning = activity.moving};
    struct error *error = map_regions(&mapper);
    if (!error)
        error = gc_judge_collection(gc, &activity, &mapper.origins, map);
    vector_deinit(&mapper.origins);
    // While objects move, regions are passed from list to list; what could be read is still shown.
    if (error && activity.moving) {
        gc_refuse_heap(map);
        error = error_keep_fatal(error);
    }
    TRY(error);

    // A collection takes every thread's allocation context away before it marks. Only the
    // server collector relists regions before it plans.
    size_t own_gaps = map->gaps.count;
    TRY(add_contexts(gc, map));
    if (gc->is_server && activity.is_uncertain && map->state == HEAP_AT_REST &&
        map->gaps.count == own_gaps) {
        map->state = HEAP_UNSETTLED;
        map->why = "the process was caught in a collection or just after one, which only the "
                   "runtime's binary can tell apart; give its folder with --debug-dir";
    }
    return NULL;
}

struct error *gc_add_allocation_context(struct dotnet_gc *gc, uint64_t context,
                                        struct heap_map *map)
{
    struct address_range gap;
    TRY(layout_read_word(&gc->layout, GC_CONTEXT_POINTER, context, &gap.start));
    TRY(layout_read_word(&gc->layout, GC_CONTEXT_LIMIT, context, &gap.end));
    // Room for a free object is kept beyond the limit, so that the collector can close the gap.
    gap.end += GC_MIN_OBJECT_SIZE;
    return gap.start ? vector_push(&map->gaps, gap) : NULL;
}
