// The collector's heaps and their regions.

#include "runtimes/dotnet/gc/gc.h"

enum {
    KNOWN_INTERFACE = 2,
    SMALLEST_GENERATION = 64,
    LARGEST_GENERATION = 1024,
    MOST_HEAPS = 4096,
    MOST_REGIONS = 1 << 22,
    SEGMENT_IS_FROZEN = 1,
};

static struct error *broken(const char *what)
{
    return error_create(ERROR_CORRUPT,
                        "the collector's %s; the dump is damaged, or of a runtime that "
                        "coredig does not know",
                        what);
}

// Follows one of GcDacVars's pointers to the variable itself.
static struct error *read_variable(struct dotnet_gc *gc, enum gc_row row, size_t size,
                                   uint64_t *value)
{
    uint64_t address;
    TRY(layout_read_word(&gc->layout, row, gc->variables, &address));
    return target_read_unsigned(gc->target, address, size, value);
}

// One entry of an int32 array that GcDacVars points to.
static struct error *read_offset(struct dotnet_gc *gc, enum gc_row array, enum gc_row index,
                                 int64_t *offset)
{
    uint64_t address;
    uint64_t position;
    uint64_t bits;
    TRY(layout_read_word(&gc->layout, array, gc->variables, &address));
    TRY(layout_get(&gc->layout, index, &position));
    TRY(target_read_unsigned(gc->target, address + position * sizeof(int32_t), sizeof(int32_t),
                             &bits));
    *offset = (int32_t)bits;
    return NULL;
}

struct error *dotnet_gc_init(struct dotnet_gc *gc, uint64_t variables,
                             const struct layout_sources *sources)
{
    *gc = (struct dotnet_gc){.target = sources->module->owner->target, .variables = variables};
    struct layout *layout = &gc->layout;
    TRY(layout_init(layout, gc_layout_specs, GC_ROW_COUNT, sources));
    layout_set(layout, GC_VARS, variables, SOURCE_RUNTIME);

    uint64_t interface;
    uint64_t generations;
    uint64_t table;
    TRY(layout_read(layout, GC_VARS_MAJOR_VERSION, variables, sizeof(uint8_t), &interface));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_COUNT, variables, &generations));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_SIZE, variables, &gc->generation_size));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_TABLE, variables, &table));
    if (interface != KNOWN_INTERFACE)
        return broken("interface is not version 2");
    if (generations != GC_GENERATIONS || gc->generation_size < SMALLEST_GENERATION ||
        gc->generation_size > LARGEST_GENERATION)
        return broken("table of generations has the wrong shape");

    // A program built for the server collector holds both; only the one in use fills in the table.
    gc->is_server = table == 0;
    layout->sources.scope = gc->is_server ? "SVR" : "WKS";

    int64_t allocation_start;
    TRY(read_offset(gc, GC_VARS_GENERATION_OFFSETS, GC_GENERATION_OFFSETS_ALLOCATION_START,
                    &allocation_start));
    if (allocation_start != -1)
        return error_create(ERROR_UNSUPPORTED,
                            "this collector uses segments instead of regions, which "
                            "coredig cannot read; run the program without DOTNET_GCName");
    return NULL;
}

void dotnet_gc_deinit(struct dotnet_gc *gc)
{
    layout_deinit(&gc->layout);
}

static struct error *list_server_heaps(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps)
{
    uint64_t array;
    TRY(read_variable(gc, GC_VARS_HEAPS, sizeof(uint64_t), &array));
    if (count == 0 || count > MOST_HEAPS)
        return broken("number of heaps is absurd");

    int64_t allocated;
    int64_t ephemeral;
    int64_t table;
    TRY(read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_ALLOC_ALLOCATED, &allocated));
    TRY(read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT, &ephemeral));
    TRY(read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_GENERATION_TABLE, &table));
    for (uint64_t i = 0; i < count; i++) {
        struct gc_heap heap;
        TRY(target_read_word(gc->target, array + i * sizeof(uint64_t), &heap.address));
        TRY(target_read_word(gc->target, heap.address + (uint64_t)allocated,
                             &heap.alloc_allocated));
        TRY(target_read_word(gc->target, heap.address + (uint64_t)ephemeral,
                             &heap.ephemeral_segment));
        heap.generation_table = heap.address + (uint64_t)table;
        TRY(vector_push(heaps, heap));
    }
    return NULL;
}

struct error *gc_list_heaps(struct dotnet_gc *gc, gc_heaps *heaps)
{
    uint64_t count = 1;
    if (gc->is_server)
        TRY(read_variable(gc, GC_VARS_HEAP_COUNT, sizeof(int32_t), &count));
    return gc_list_heaps_up_to(gc, count, heaps);
}

struct error *gc_list_heaps_up_to(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps)
{
    if (gc->is_server)
        return list_server_heaps(gc, count, heaps);
    struct gc_heap heap = {0};
    TRY(layout_read_word(&gc->layout, GC_VARS_GENERATION_TABLE, gc->variables,
                         &heap.generation_table));
    TRY(read_variable(gc, GC_VARS_EPHEMERAL_SEGMENT, sizeof(uint64_t), &heap.ephemeral_segment));
    TRY(read_variable(gc, GC_VARS_ALLOC_ALLOCATED, sizeof(uint64_t), &heap.alloc_allocated));
    return vector_push(heaps, heap);
}

const char *gc_generation_name(uint64_t number)
{
    static const char *const names[GC_GENERATIONS] = {"gen0", "gen1", "gen2", "loh", "poh"};
    return number < GC_GENERATIONS ? names[number] : NULL;
}

static struct error *read_region(struct dotnet_gc *gc, const struct gc_heap *heap, uint64_t segment,
                                 struct heap_region *region)
{
    struct layout *layout = &gc->layout;
    uint64_t committed_end;
    uint64_t reserved_end;
    uint64_t flags;
    TRY(layout_read_word(layout, GC_SEGMENT_MEM, segment, &region->start));
    TRY(layout_read_word(layout, GC_SEGMENT_ALLOCATED, segment, &region->end));
    TRY(layout_read_word(layout, GC_SEGMENT_COMMITTED, segment, &committed_end));
    TRY(layout_read_word(layout, GC_SEGMENT_RESERVED, segment, &reserved_end));
    TRY(layout_read_word(layout, GC_SEGMENT_FLAGS, segment, &flags));

    // The region that is being allocated in has a stale `allocated`.
    if (segment == heap->ephemeral_segment)
        region->end = heap->alloc_allocated;
    if (flags & SEGMENT_IS_FROZEN)
        region->generation = "frozen";
    if (region->start > region->end || region->end > committed_end || committed_end > reserved_end)
        return broken("bounds of a region are out of order");
    uint64_t base = flags & SEGMENT_IS_FROZEN ? region->start : align_down(region->start, 4 * KIB);
    region->committed = committed_end - base;
    region->reserved = reserved_end - base;
    return NULL;
}

static struct error *map_generation(struct dotnet_gc *gc, const struct gc_heap *heap,
                                    unsigned heap_number, unsigned number, struct heap_map *map)
{
    uint64_t generation = heap->generation_table + number * gc->generation_size;
    uint64_t segment;
    TRY(layout_read_word(&gc->layout, GC_GENERATION_START_SEGMENT, generation, &segment));
    while (segment) {
        if (map->regions.count >= MOST_REGIONS)
            return broken("list of regions has no end");
        struct heap_region region = {.generation = gc_generation_name(number), .heap = heap_number};
        region.takes_allocations = number == 0 || number > GC_OLDEST;
        TRY(read_region(gc, heap, segment, &region));
        TRY(vector_push(&map->regions, region));
        TRY(layout_read_word(&gc->layout, GC_SEGMENT_NEXT, segment, &segment));
    }
    if (number > 0)
        return NULL;
    uint64_t context;
    TRY(layout_get(&gc->layout, GC_GENERATION_CONTEXT, &context));
    return gc_add_allocation_context(gc, generation + context, map);
}

static struct error *map_regions(struct dotnet_gc *gc, struct heap_map *map)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_list_heaps(gc, &heaps));
    for (unsigned heap = 0; heap < heaps.count; heap++) {
        for (unsigned generation = 0; generation < GC_GENERATIONS; generation++)
            TRY(map_generation(gc, &heaps.items[heap], heap, generation, map));
    }
    return NULL;
}

static struct error *read_flag(struct dotnet_gc *gc, enum gc_row row, bool *flag)
{
    uint64_t bits = 0;
    TRY(error_ignore(layout_read(&gc->layout, row, 0, sizeof(int32_t), &bits), ERROR_NOT_FOUND));
    *flag = bits != 0;
    return NULL;
}

struct error *gc_read_activity(struct dotnet_gc *gc, struct gc_activity *activity)
{
    uint64_t invalid;
    TRY(read_variable(gc, GC_VARS_INVALID_COUNT, sizeof(int32_t), &invalid));
    activity->moving = invalid != 0;
    TRY(read_flag(gc, GC_STARTED, &activity->blocking));
    return read_flag(gc, GC_BACKGROUND_RUNNING, &activity->background);
}

struct error *gc_map_heap(struct dotnet_gc *gc, struct heap_map *map)
{
    map->alignment = GC_ALIGNMENT;
    map->header_size = GC_LENGTH_OFFSET + sizeof(uint32_t);
    map->references = type_object.encoding;

    struct gc_activity activity;
    TRY(gc_read_activity(gc, &activity));
    if (activity.moving) {
        map->state = HEAP_UNWALKABLE;
        map->why =
            "the process was caught in the middle of a collection, while objects were being moved";
    } else if (activity.blocking || activity.background) {
        map->state = HEAP_UNSETTLED;
        map->why = activity.blocking
                       ? "the process was caught in the middle of a collection"
                       : "the process was caught in the middle of a background collection";
    }
    // While objects move, regions are passed from list to list; what could be read is still shown.
    struct error *error = map_regions(gc, map);
    return activity.moving ? error_keep_fatal(error) : error;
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
