#include "runtimes/dotnet/regions/unlisted.h"

enum {
    MARGIN = 256, // So many records are tried beyond the first and the last that are listed.
    MOST_RECORDS = 1 << 22,
};

// The table has a record for each `unit` of addresses, of which a large region takes several.
struct region_table {
    uint64_t first_record;
    uint64_t last_record;
    uint64_t first_base;
    uint64_t last_base;
    uint64_t unit;
};

static struct error *measure_table(const region_origins *origins, const struct heap_map *map,
                                   struct region_table *table, struct map *listed)
{
    *table = (struct region_table){.first_record = UINT64_MAX, .unit = UINT64_MAX};
    for (size_t i = 0; i < origins->count; i++) {
        const struct heap_region *region = &map->regions.items[i];
        uint64_t record = origins->items[i].segment;
        if (string_equal(region->generation, "frozen"))
            continue;
        TRY(map_put(listed, record, table));
        table->unit = min_u64(table->unit, region->reserved);
        if (record < table->first_record) {
            table->first_record = record;
            table->first_base = align_down(region->start, SMALLEST_PAGE);
        }
        if (record > table->last_record) {
            table->last_record = record;
            table->last_base = align_down(region->start, SMALLEST_PAGE);
        }
    }
    return NULL;
}

// The record of a free region has 0 for its end.
static struct error *add_if_used(struct dotnet_gc *gc, uint64_t record, uint64_t base,
                                 struct heap_map *map)
{
    struct heap_region region = {.generation = "unlisted", .is_moving = true};
    uint64_t committed_end;
    TRY(layout_read_word(&gc->layout, GC_SEGMENT_MEM, record, &region.start));
    TRY(layout_read_word(&gc->layout, GC_SEGMENT_ALLOCATED, record, &region.end));
    TRY(layout_read_word(&gc->layout, GC_SEGMENT_COMMITTED, record, &committed_end));
    if (align_down(region.start, SMALLEST_PAGE) != base || region.end <= region.start ||
        region.end > committed_end)
        return NULL;
    region.committed = region.reserved = committed_end - base;
    return vector_push(&map->regions, region);
}

struct error *gc_add_unlisted_regions(struct dotnet_gc *gc, const region_origins *origins,
                                      struct heap_map *map)
{
    struct region_table table;
    AUTO_MAP struct map listed = {0};
    TRY(measure_table(origins, map, &table, &listed));
    uint64_t steps = table.unit ? (table.last_base - table.first_base) / table.unit : 0;
    if (steps == 0 || steps > MOST_RECORDS)
        return NULL;
    uint64_t stride = (table.last_record - table.first_record) / steps;
    for (int64_t i = -MARGIN; i <= (int64_t)steps + MARGIN; i++) {
        uint64_t record = table.first_record + (uint64_t)i * stride;
        if (!map_get(&listed, record))
            TRY(error_ignore(
                add_if_used(gc, record, table.first_base + (uint64_t)i * table.unit, map),
                ERROR_FAULT));
    }
    return NULL;
}
