#include "core/heap/walk/salvage.h"

#include "core/heap/walk/walk.h"

#define SMALLEST_REGION MIB

enum {
    PAGE = 4096,
    LONGEST_PADDING = 64, // At most so many bytes precede a region's first object.
    CONVINCING_OBJECTS = 4,
};

static bool starts_objects(struct heap *heap, uint64_t address, uint64_t end)
{
    for (unsigned count = 0; count < CONVINCING_OBJECTS; count++) {
        struct heap_object object;
        uint64_t word = 0;
        if (address == end ||
            (!error_consume(target_read_word(heap->program->target, address, &word)) && !word))
            return count > 0;
        if (error_consume(heap_read_object_before(heap, address, end, &object)))
            return false;
        address += object.size;
    }
    return true;
}

// This finds the first object after the boundary, or gives 0 if there is none. It tries the next
// page too, since the older collector's segments begin with a page of their own.
static uint64_t find_start(struct heap *heap, uint64_t boundary, uint64_t end)
{
    for (uint64_t page = boundary; page <= boundary + PAGE; page += PAGE) {
        for (uint64_t at = page; at < min_u64(page + LONGEST_PADDING, end);
             at += heap->map.alignment) {
            if (starts_objects(heap, at, end))
                return at;
        }
    }
    return 0;
}

// This gives the end of the objects that follow each other from the address.
static uint64_t follow_objects(struct heap *heap, uint64_t address, uint64_t end)
{
    struct heap_object object;
    while (address < end && !error_consume(heap_read_object_before(heap, address, end, &object)))
        address += object.size;
    return address;
}

static struct error *search_mapping(struct heap *heap, const struct mapping *mapping)
{
    if (mapping->is_zeros)
        return NULL;
    struct heap_map *map = &heap->map;
    uint64_t end = align_down(mapping->start + mapping->held, map->alignment);
    size_t first = map->regions.count;
    for (uint64_t at = align_up(mapping->start, SMALLEST_REGION);
         at >= mapping->start && at < end;) {
        TRY(progress_check(heap->program->options.progress));
        uint64_t start = find_start(heap, at, end);
        if (start && map->regions.count > first) {
            struct heap_region *previous = vector_last(&map->regions);
            previous->end = at;
            previous->committed = previous->reserved = at - previous->start;
        }
        if (start)
            TRY(vector_push(&map->regions, (struct heap_region){.start = start,
                                                                .end = end,
                                                                .committed = end - start,
                                                                .reserved = end - start,
                                                                .generation = "unknown"}));
        at = align_up(start ? follow_objects(heap, start, end) : at + 1, SMALLEST_REGION);
    }
    return NULL;
}

struct error *heap_salvage_regions(struct heap *heap)
{
    struct program *program = heap->program;
    vector_each (mapping, &program->target->mappings) {
        if (!mapping->path && (mapping->permissions & MAY_WRITE) &&
            !modules_at(program->modules, mapping->start))
            TRY(search_mapping(heap, mapping));
    }
    return NULL;
}
