// Every collection stops as its marking ends, where the dead are dropped. One that compacts stops
// again when it has planned, and then each run of survivors, or plug, has its distance in the
// bytes before it. The plugs of each brick of 4 KiB form a binary tree.

#include "runtimes/dotnet/nativeaot/live/following.h"

#include "runtimes/common/list_guard.h"

enum row {
    MARKED, // These two are also the slots of the stops.
    PLANNED,
    REGION_MAP,
    REGION_SHIFT,

    // The workstation collector has these as variables, and the server's as members of each heap.
    BRICKS,
    LOWEST,
    BACKGROUND_MARKS,
    LARGE_ARE_COMPACTED,
    ROW_COUNT,
};

#define SYMBOL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .native = (NAME)                                   \
    }
#define MEMBER(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = (NAME)                                    \
    }

static const struct layout_spec specs[] = {
    [MARKED] = SYMBOL("GCScan::GcWeakPtrScanBySingleThread"),
    [PLANNED] = SYMBOL("::gc_heap::relocate_phase"),
    [REGION_MAP] = SYMBOL("::gc_heap::map_region_to_generation_skewed"),
    [REGION_SHIFT] = SYMBOL("::gc_heap::min_segment_size_shr"),
    [BRICKS] = SYMBOL("::gc_heap::brick_table"),
    [LOWEST] = SYMBOL("::gc_heap::lowest_address"),
    [BACKGROUND_MARKS] = SYMBOL("::gc_heap::mark_array"),
    [LARGE_ARE_COMPACTED] = SYMBOL("::gc_heap::loh_compacted_p"),
    [ROW_COUNT] = MEMBER("::gc_heap.brick_table"),
    MEMBER("::gc_heap.lowest_address"),
    MEMBER("::gc_heap.mark_array"),
    MEMBER("::gc_heap.loh_compacted_p"),
};

enum {
    GENERATION_BITS = 3,
    SWEPT_IN_PLAN = 4, // Such a region is left where it is.
    BRICK = 4096,
    BYTES_PER_MARK = 16,
    FOLLOWS_LEFT = 2, // The plug will lie right after the one before it.
    DISTANCE_FLAGS = 3,
    LARGE_DISTANCE_OFFSET = 16,
    MOST_STEPS = 1 << 20,
    MOST_REGIONS = 1 << 24,
};

// This lies just before a plug's first object.
struct plug {
    uint64_t gap;
    uint64_t distance;
    int16_t left;
    int16_t right;
    uint32_t unused;
    uint64_t object_header;
};

struct following {
    uint64_t rows[ROW_COUNT];
    uint64_t settings;
    uint64_t planned_index;
    uint64_t planned_heaps; // So many heaps have planned the collection of that index.
};

struct settings {
    uint64_t index;
    uint64_t generation;
    uint64_t is_background;
    uint64_t compacts_large;
};

struct error *aot_survivor_probes(void *instance, struct survivor_probes *probes)
{
    static const struct layout_section section = {specs, ARRAY_SIZE(specs)};
    static const struct layout_section *const sections[] = {&section, NULL};
    struct dotnet_gc *gc = instance;
    if (gc->has_segments)
        return error_create(ERROR_UNSUPPORTED,
                            "--live follows objects in regions, but not under a collector with "
                            "segments; `profile alloc` works without it");
    struct following *following = probes->state = ALLOCATED(calloc(1, sizeof(*following)));
    CLEANUP(layout_deinit) struct layout layout = {0};
    TRY(layout_init(&layout, sections, &gc->layout.sources));
    for (size_t row = 0; row < ROW_COUNT; row++) {
        size_t place = gc->is_server && row >= BRICKS ? row - BRICKS + ROW_COUNT : row;
        TRY(error_wrap(layout_get(&layout, place, &following->rows[row]),
                       "--live needs the program's .dbg to follow objects"));
    }
    for (size_t stop = MARKED; stop <= PLANNED; stop++)
        probes->stops.probes[probes->stops.count++] =
            (struct probe){following->rows[stop], PROBE_EXECUTE, 0};
    probes->object_register = target_argument_register(gc->target, gc->is_server ? 3 : 2);
    return layout_get(&gc->layout, GC_SETTINGS, &following->settings);
}

static struct error *read_settings(struct dotnet_gc *gc, uint64_t address,
                                   struct settings *settings)
{
    struct layout *layout = &gc->layout;
    const size_t size = sizeof(uint32_t);
    TRY(layout_read_word(layout, GC_SETTINGS_INDEX, address, &settings->index));
    TRY(layout_read(layout, GC_SETTINGS_GENERATION, address, size, &settings->generation));
    TRY(layout_read(layout, GC_SETTINGS_CONCURRENT, address, size, &settings->is_background));
    return layout_read(layout, GC_SETTINGS_LOH_COMPACTION, address, size,
                       &settings->compacts_large);
}

// This sets the word of each object to its address if its region is condemned, and else to 0. The
// map has a byte for each region, of which the mask's bits count.
static struct error *find_condemned(struct dotnet_gc *gc, const struct following *following,
                                    uint64_t generation, unsigned mask,
                                    const struct object_stop *stop)
{
    uint64_t map;
    uint64_t shift;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    TRY(target_read_word(gc->target, following->rows[REGION_MAP], &map));
    TRY(target_read_word(gc->target, following->rows[REGION_SHIFT], &shift));
    for (size_t i = 0; i < stop->count; i++) {
        stop->words[i] = stop->addresses[i] >> shift % 64;
        first = min_u64(first, stop->words[i]);
        last = max_u64(last, stop->words[i]);
    }
    if (last - first >= MOST_REGIONS)
        return error_create(ERROR_CORRUPT, "a sampled object is outside the heap");
    AUTO_FREE uint8_t *regions = ALLOCATED(malloc(last - first + 1));
    TRY(target_read(gc->target, map + first, last - first + 1, regions));
    for (size_t i = 0; i < stop->count; i++)
        stop->words[i] =
            (regions[stop->words[i] - first] & mask) <= generation ? stop->addresses[i] : 0;
    return NULL;
}

// A blocking collection marks an object in the lowest bit of its type pointer.
static struct error *read_marks(struct dotnet_gc *gc, const struct following *following,
                                uint64_t generation, const struct object_stop *stop)
{
    TRY(find_condemned(gc, following, generation, GENERATION_BITS, stop));
    target_gather(gc->target, stop->words, stop->count, sizeof(uint64_t));
    for (size_t i = 0; i < stop->count; i++) {
        if (stop->words[i] && !(stop->words[i] & 1))
            stop->addresses[i] = OBJECT_DEAD;
    }
    return NULL;
}

// A background collection has a bitmap, whose address is skewed as if it began with address 0.
static struct error *read_background_marks(struct dotnet_gc *gc, uint64_t bitmap_pointer,
                                           const struct object_stop *stop)
{
    uint64_t bitmap;
    TRY(target_read_word(gc->target, bitmap_pointer, &bitmap));
    for (size_t i = 0; i < stop->count; i++)
        stop->words[i] = bitmap + stop->addresses[i] / BYTES_PER_MARK / CHAR_BIT;
    target_gather(gc->target, stop->words, stop->count, 1);
    for (size_t i = 0; i < stop->count; i++) {
        if (!(stop->words[i] >> stop->addresses[i] / BYTES_PER_MARK % CHAR_BIT & 1))
            stop->addresses[i] = OBJECT_DEAD;
    }
    return NULL;
}

static struct error *endless(void)
{
    return error_create(ERROR_CORRUPT, "the collector's plan leads nowhere");
}

// This replaces the root of a tree with its last plug at or before the address, or else its first.
static struct error *search_tree(struct target *target, uint64_t address, uint64_t *node,
                                 struct plug *plug)
{
    uint64_t before = 0;
    for (unsigned steps = 0; steps < BRICK; steps++) {
        TRY(target_read(target, *node - sizeof(*plug), sizeof(*plug), plug));
        before = *node <= address ? *node : before;
        int child = *node < address ? plug->right : plug->left;
        if (*node == address || child == 0) {
            *node = before ? before : *node;
            return target_read(target, *node - sizeof(*plug), sizeof(*plug), plug);
        }
        *node += (uint64_t)child;
    }
    return endless();
}

// A brick's entry is 1 more than the offset of its tree's root, or leads back to an earlier brick.
// It is 0 for a large or a pinned object.
static struct error *relocate(struct target *target, uint64_t bricks, uint64_t lowest,
                              uint64_t *address)
{
    uint64_t brick = (*address - lowest) / BRICK;
    for (unsigned steps = 0; steps < MOST_STEPS; steps++) {
        int16_t entry;
        struct plug plug;
        TRY(target_read(target, bricks + brick * sizeof(entry), sizeof(entry), &entry));
        if (entry == 0)
            return steps == 0 ? NULL : endless();
        if (entry < 0) {
            brick += (uint64_t)entry;
            continue;
        }
        uint64_t node = lowest + brick * BRICK + (uint64_t)entry - 1;
        TRY(search_tree(target, *address, &node, &plug));
        if (node <= *address || (plug.distance & FOLLOWS_LEFT)) {
            *address +=
                align_down(plug.distance, DISTANCE_FLAGS + 1) + (node <= *address ? 0 : plug.gap);
            return NULL;
        }
        brick--;
    }
    return endless();
}

// This moves the heap's large objects, among those whose words are their addresses, and clears
// their words.
static struct error *relocate_large(struct dotnet_gc *gc, const struct gc_heap *heap,
                                    const struct object_stop *stop)
{
    uint64_t generation = heap->generation_table + (GC_OLDEST + 1) * gc->generation_size;
    uint64_t region;
    struct list_guard guard = {.items = "regions"};
    TRY(layout_read_word(&gc->layout, GC_GENERATION_START_SEGMENT, generation, &region));
    while (region) {
        struct address_range range;
        TRY(list_guard_step(&guard, region));
        TRY(layout_read_word(&gc->layout, GC_SEGMENT_MEM, region, &range.start));
        TRY(layout_read_word(&gc->layout, GC_SEGMENT_RESERVED, region, &range.end));
        for (size_t i = 0; i < stop->count; i++) {
            uint64_t distance;
            if (stop->words[i] < range.start || stop->words[i] >= range.end)
                continue;
            TRY(target_read_word(gc->target, stop->words[i] - LARGE_DISTANCE_OFFSET, &distance));
            stop->addresses[i] += distance;
            stop->words[i] = 0;
        }
        TRY(layout_read_word(&gc->layout, GC_SEGMENT_NEXT, region, &region));
    }
    return NULL;
}

static struct error *read_plan(struct dotnet_gc *gc, const struct following *following,
                               const struct settings *settings, const gc_heaps *heaps,
                               const struct object_stop *stop)
{
    uint64_t bricks;
    uint64_t lowest;
    TRY(target_read_word(gc->target, heaps->items[0].address + following->rows[BRICKS], &bricks));
    TRY(target_read_word(gc->target, heaps->items[0].address + following->rows[LOWEST], &lowest));
    TRY(find_condemned(gc, following, settings->generation, GENERATION_BITS | SWEPT_IN_PLAN, stop));
    vector_each (heap, heaps) {
        uint64_t is_compacted = 0;
        if (settings->compacts_large && settings->generation == GC_OLDEST)
            TRY(target_read_unsigned(gc->target,
                                     heap->address + following->rows[LARGE_ARE_COMPACTED],
                                     sizeof(uint32_t), &is_compacted));
        if (is_compacted)
            TRY(relocate_large(gc, heap, stop));
    }
    for (size_t i = 0; i < stop->count; i++) {
        if (stop->words[i])
            TRY(relocate(gc->target, bricks, lowest, &stop->addresses[i]));
    }
    return NULL;
}

struct error *aot_follow_objects(void *instance, void *state, const struct object_stop *stop)
{
    struct dotnet_gc *gc = instance;
    struct following *following = state;
    struct settings settings;
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(read_settings(gc, following->settings, &settings));
    if (stop->slot == MARKED && !settings.is_background)
        return read_marks(gc, following, settings.generation, stop);
    TRY(gc_list_heaps(gc, &heaps));
    if (stop->slot == MARKED)
        return read_background_marks(gc, heaps.items[0].address + following->rows[BACKGROUND_MARKS],
                                     stop);
    // Each heap's thread comes here with its own plan, and then waits for the others.
    if (following->planned_index != settings.index)
        following->planned_heaps = 0;
    following->planned_index = settings.index;
    return ++following->planned_heaps == heaps.count
               ? read_plan(gc, following, &settings, &heaps, stop)
               : NULL;
}
