#include "runtimes/hotspot/heap/spaces.h"

#include "runtimes/hotspot/concurrent/collector.h"
#include "runtimes/hotspot/heap/allocations.h"
#include "runtimes/hotspot/heap/fillers.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/pause.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/vm/configuration.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    MOST_REGIONS = 1 << 24,
    FIRST_WITH_PARALLEL_MEMBERS = 27,
};

// These are the rows for a space's bounds. Its objects end at its top.
struct bounds {
    size_t bottom;
    size_t top;
    size_t end;
};

static struct error *broken(const char *what)
{
    return error_create(ERROR_CORRUPT,
                        "the JVM's %s; the dump is damaged, or of a JVM that coredig does not know",
                        what);
}

static struct error *read_space(struct hotspot *jvm, const struct bounds *rows, uint64_t space,
                                const char *generation, struct heap_region *region)
{
    uint64_t limit;
    *region = (struct heap_region){.generation = generation,
                                   .takes_allocations = string_equal(generation, YOUNG)};
    TRY(layout_read_word(&jvm->layout, rows->bottom, space, &region->start));
    TRY(layout_read_word(&jvm->layout, rows->top, space, &region->end));
    TRY(layout_read_word(&jvm->layout, rows->end, space, &limit));
    region->committed = region->reserved = limit - region->start;
    return region->start <= region->end && region->end <= limit
               ? NULL
               : broken("bounds of a space are out of order");
}

// An object that is larger than a region goes on in the next ones, which count as one with its
// first.
static struct error *add_g1_region(struct hotspot *jvm, uint64_t address, struct heap_map *map,
                                   region_indexes *large)
{
    static const struct bounds rows = {JVM_G1_BOTTOM, JVM_G1_TOP, JVM_G1_END};
    uint64_t tag;
    uint64_t free_tag;
    uint64_t young;
    uint64_t starts;
    uint64_t continues;
    struct heap_region region;
    TRY(layout_read(&jvm->layout, JVM_G1_TYPE, address, sizeof(uint32_t), &tag));
    TRY(layout_get(&jvm->layout, JVM_G1_FREE, &free_tag));
    TRY(layout_get(&jvm->layout, JVM_G1_YOUNG, &young));
    TRY(layout_get(&jvm->layout, JVM_G1_STARTS, &starts));
    TRY(layout_get(&jvm->layout, JVM_G1_CONTINUES, &continues));
    if (tag == free_tag)
        return NULL;
    TRY(read_space(jvm, &rows, address, tag & young ? YOUNG : OLD, &region));
    // The tag of eden has only the bit that all young regions have.
    region.takes_survivors = map->state != HEAP_AT_REST && tag & young && tag != young;
    if (tag == starts) {
        region.kind = "humongous";
        TRY(vector_push(large, map->regions.count));
    }
    if (tag != continues) {
        TRY(marking_describe_region(jvm, address, tag, &region));
        return vector_push(&map->regions, region);
    }
    // In JDK 8 the first region's bounds are those of all.
    struct heap_region *first = map->regions.count > 0 ? vector_last(&map->regions) : NULL;
    if (first && region.start > first->start && region.start - first->start < first->committed)
        return NULL;
    // A pause frees the regions of a dead one from the first on.
    if (!first || !first->kind || first->start + first->committed != region.start)
        return map->state == HEAP_AT_REST
                   ? broken("regions of a large object do not follow each other")
                   : NULL;
    // Those of a new one all get their tags before any gets its top.
    if (first->end == region.start)
        first->end = region.end;
    first->committed = first->reserved = first->committed + region.committed;
    return NULL;
}

struct error *spaces_find_g1_table(struct hotspot *jvm, uint64_t *table)
{
    uint64_t manager;
    uint64_t member;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, table));
    TRY(layout_get(&jvm->layout, JVM_G1_MANAGER, &manager));
    TRY(layout_get(&jvm->layout, JVM_G1_REGIONS, &member));
    *table += manager + member;
    return NULL;
}

static struct error *map_g1(struct hotspot *jvm, struct heap_map *map)
{
    uint64_t table;
    uint64_t regions;
    uint64_t count;
    TRY(spaces_find_g1_table(jvm, &table));
    TRY(layout_read_word(&jvm->layout, JVM_G1_TABLE_BASE, table, &regions));
    TRY(layout_read_word(&jvm->layout, JVM_G1_TABLE_LENGTH, table, &count));
    if (count > MOST_REGIONS)
        return broken("number of regions is absurd");
    AUTO_VECTOR region_indexes large = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t region;
        TRY(target_read_word(jvm->target, regions + i * sizeof(region), &region));
        if (region)
            TRY(add_g1_region(jvm, region, map, &large));
    }
    vector_each (index, &large)
        TRY(fillers_add_after_large_object(jvm, &map->regions.items[*index], map));
    return NULL;
}

enum {
    TO_SPACE = 2,
    SPACES = 4,
};

// These are the rows of Parallel or Serial, which both have eden, two spaces for survivors, and an
// old space.
struct generational_rows {
    size_t young;
    size_t old;
    size_t spaces[SPACES]; // The old space is the last.
    struct bounds bounds;
};

static const struct generational_rows parallel = {
    JVM_PARALLEL_YOUNG,
    JVM_PARALLEL_OLD,
    {JVM_PARALLEL_EDEN, JVM_PARALLEL_FROM, JVM_PARALLEL_TO, JVM_PARALLEL_OLD_SPACE},
    {JVM_PARALLEL_BOTTOM, JVM_PARALLEL_TOP, JVM_PARALLEL_END},
};

static const struct generational_rows serial = {
    JVM_SERIAL_YOUNG,
    JVM_SERIAL_OLD,
    {JVM_SERIAL_EDEN, JVM_SERIAL_FROM, JVM_SERIAL_TO, JVM_SERIAL_OLD_SPACE},
    {JVM_SERIAL_BOTTOM, JVM_SERIAL_TOP, JVM_SERIAL_END},
};

// `owner` is 0 where the generations are variables of their own.
static struct error *map_generational(struct hotspot *jvm, const struct generational_rows *rows,
                                      uint64_t owner, struct heap_map *map)
{
    for (size_t i = 0; i < SPACES; i++) {
        bool is_old = i + 1 == SPACES;
        uint64_t address;
        struct heap_region region;
        TRY(layout_read_word(&jvm->layout, is_old ? rows->old : rows->young, owner, &address));
        TRY(layout_read_word(&jvm->layout, rows->spaces[i], address, &address));
        TRY(read_space(jvm, &rows->bounds, address, is_old ? OLD : YOUNG, &region));
        region.takes_survivors = map->state != HEAP_AT_REST && i == TO_SPACE;
        // An empty space may share its address with the next one.
        if (region.committed > 0)
            TRY(vector_push(&map->regions, region));
    }
    return NULL;
}

// Beyond a buffer's end, room is kept for prefetching, and for the object that will close the gap.
static struct error *read_reserve(struct hotspot *jvm, uint64_t *bytes)
{
    uint64_t for_prefetch = 0;
    uint64_t for_filler;
    // From JDK 27 on, there is no room for prefetching.
    if (jvm_has_row(jvm, JVM_BUFFER_PREFETCH_RESERVE))
        TRY(layout_read(&jvm->layout, JVM_BUFFER_PREFETCH_RESERVE, 0, sizeof(int32_t),
                        &for_prefetch));
    if (error_consume(layout_read_word(&jvm->layout, JVM_BUFFER_ALIGNMENT_RESERVE, 0, &for_filler)))
        for_filler = align_up(jvm->format.length_offset + sizeof(uint32_t), jvm->format.alignment) /
                     sizeof(uint64_t);
    *bytes = align_up(max_u64(for_prefetch, for_filler) * sizeof(uint64_t), jvm->format.alignment);
    return NULL;
}

static struct error *add_allocation_buffers(struct hotspot *jvm, struct heap_map *map)
{
    AUTO_VECTOR thread_records threads = {0};
    uint64_t offset;
    uint64_t reserve;
    TRY(read_reserve(jvm, &reserve));
    TRY(layout_get(&jvm->layout, JVM_THREAD_BUFFER, &offset));
    TRY(java_threads_list(jvm, &threads));
    vector_each (thread, &threads) {
        struct address_range gap;
        uint64_t place;
        TRY(layout_read_word(&jvm->layout, JVM_BUFFER_TOP, thread->address + offset, &gap.start));
        // An agent that samples allocations moves the published end down from the true one.
        TRY(jvm_find_member(jvm, thread->address + offset, JVM_BUFFER_END, JVM_BUFFER_TRUE_END,
                            &place));
        TRY(target_read_word(jvm->target, place, &gap.end));
        gap.end += reserve;
        if (gap.start)
            TRY(vector_push(&map->gaps, gap));
    }
    return NULL;
}

struct error *spaces_is_collecting(void *instance, bool *collecting)
{
    struct hotspot *jvm = instance;
    uint64_t heap;
    uint64_t flag;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    TRY(layout_read(&jvm->layout, JVM_HEAP_IS_COLLECTING, heap, sizeof(bool), &flag));
    *collecting = flag != 0;
    return NULL;
}

static struct error *map_spaces(struct hotspot *jvm, struct heap_map *map)
{
    uint64_t heap;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    if (jvm->collector == COLLECTOR_G1)
        return map_g1(jvm, map);
    if (jvm->collector == COLLECTOR_SERIAL)
        return map_generational(jvm, &serial, heap, map);
    return map_generational(jvm, &parallel, jvm->version >= FIRST_WITH_PARALLEL_MEMBERS ? heap : 0,
                            map);
}

// No thread is making an object, since all have stopped at a safepoint. If the spaces cannot be
// mapped, what could be read of them is still shown.
static struct error *map_in_pause(struct hotspot *jvm, struct heap_map *map)
{
    pause_refuse_heap(map);
    struct error *error = map_spaces(jvm, map);
    if (error || map->is_glimpse)
        return error_keep_fatal(error);
    TRY(add_allocation_buffers(jvm, map));
    return pause_judge_heap(jvm, map);
}

struct error *spaces_map_heap(void *instance, struct heap_map *map)
{
    struct hotspot *jvm = instance;
    if (!spaces_are_known(jvm) && !jvm->concurrent) {
        const char *name = collector_name(jvm->collector);
        return error_create(
            ERROR_UNSUPPORTED,
            "the heap of %s is not supported yet; the commands that do not walk it work",
            name ? name : "this collector");
    }
    map->alignment = jvm->format.alignment;
    map->header_size = jvm->format.header_size;
    map->plain_header = (struct plain_header){
        .type_offset = jvm->format.class_offset,
        .type_mask = jvm->format.class_mask << jvm->format.class_drop,
        .length_offset = jvm->format.length_offset,
    };
    pause_forget(jvm);
    map->references = jvm->format.references;
    map->dependent_link = "(held by its class or loader)";
    map->filler_note = fillers_note(jvm);
    bool collecting;
    TRY(spaces_is_collecting(jvm, &collecting));
    if (jvm->concurrent) {
        // The buffers only make the heap's size more exact, and a pause may be retiring them.
        if (!collecting)
            TRY(error_keep_fatal(add_allocation_buffers(jvm, map)));
        return concurrent_map_heap(jvm, collecting, map);
    }
    if (collecting)
        return map_in_pause(jvm, map);
    TRY(map_spaces(jvm, map));
    TRY(add_allocation_buffers(jvm, map));
    return java_add_allocating_threads(jvm, map);
}

struct error *spaces_measure(struct hotspot *jvm, struct cell *young, struct cell *old)
{
    struct heap_map map = {0};
    struct error *error = map_spaces(jvm, &map);
    *young = *old = cell_size(0);
    vector_each (region, &map.regions)
        (string_equal(region->generation, YOUNG) ? young : old)->bits +=
            region->end - region->start;
    vector_deinit(&map.regions);
    vector_deinit(&map.gaps);
    return error;
}

struct error *spaces_find_young(struct hotspot *jvm, struct address_range *young)
{
    struct heap_map map = {0};
    struct error *error = map_spaces(jvm, &map);
    *young = (struct address_range){UINT64_MAX, 0};
    vector_each (region, &map.regions) {
        if (string_equal(region->generation, YOUNG))
            *young = (struct address_range){min_u64(young->start, region->start),
                                            max_u64(young->end, region->start + region->committed)};
    }
    vector_deinit(&map.regions);
    return error;
}
