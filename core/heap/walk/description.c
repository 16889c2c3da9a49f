#include "core/heap/walk/description.h"

#include <inttypes.h>

#define REMEDY "; the dump is damaged, or the runtime's plugin is at fault"

enum {
    LARGEST_ALIGNMENT = 1 << 16,
    LARGEST_HEADER = 1 << 12,
};

// This avoids adding the offset to the size, which could overflow.
static bool fits(uint64_t offset, uint64_t size, uint64_t room)
{
    return offset <= room && size <= room - offset;
}

// Each function named *_problem says what is wrong, or gives NULL.

static const char *format_problem(const struct heap_map *map)
{
    const struct plain_header *plain = &map->plain_header;
    if (__builtin_popcount(map->alignment) != 1 || map->alignment > LARGEST_ALIGNMENT)
        return "its alignment is no power of two up to 65,536";
    if (map->header_size == 0 || map->header_size > LARGEST_HEADER)
        return "its header_size is not between 1 and 4,096";
    if (map->references.size != sizeof(uint32_t) && map->references.size != sizeof(uint64_t))
        return "its references take neither 4 nor 8 bytes";
    if (map->references.shift >= sizeof(uint64_t) * CHAR_BIT)
        return "its references are shifted by a whole word or more";
    if (plain->type_mask && (!fits(plain->type_offset, sizeof(uint64_t), map->header_size) ||
                             plain->length_offset > map->header_size))
        return "its plain_header lies outside the header";
    if (map->state != HEAP_AT_REST && !map->why)
        return "it is not at rest, and does not say why";
    vector_each (allocating, &map->allocating) {
        if (!allocating->thread)
            return "it has an allocating thread without registers";
    }
    return NULL;
}

static const char *region_problem(const struct heap_map *map, const struct heap_region *region)
{
    if (!region->generation)
        return "it has no generation";
    // While objects move, bounds may be anything, and nothing is walked.
    if (map->state == HEAP_UNWALKABLE)
        return NULL;
    if (region->end < region->start)
        return "it ends before it starts";
    if (region->is_moving && map->state == HEAP_AT_REST)
        return "it is moving, in a heap that is at rest";
    return (region->start | region->end) % map->alignment ? "it is not aligned" : NULL;
}

static bool runs_fit(const struct heap_map *map, const struct reference_runs *runs, uint64_t room)
{
    if (runs->count > 0 && !runs->items)
        return false;
    for (size_t i = 0; i < runs->count; i++) {
        const struct reference_run *run = &runs->items[i];
        if (!fits(run->offset, (uint64_t)run->count * map->references.size, room) ||
            (unsigned)run->kind > EDGE_OWNER)
            return false;
    }
    return true;
}

static const char *type_problem(const struct heap_map *map, const struct heap_type *type)
{
    if (type->base_size == 0)
        return "its base_size is 0";
    if (!runs_fit(map, &type->fields, type->base_size))
        return "its references do not fit in an object";
    if (type->element_size == 0)
        return type->elements.count > 0 ? "it has elements, but no element_size" : NULL;
    if (!fits(type->length_offset, sizeof(uint32_t), type->base_size))
        return "its length lies outside an object";
    if (type->first_element > type->base_size)
        return "its elements begin beyond its base_size";
    return runs_fit(map, &type->elements, type->element_size)
               ? NULL
               : "its references do not fit in an element";
}

struct error *description_check_map(const struct heap_map *map)
{
    const char *problem = format_problem(map);
    if (problem)
        return error_create(ERROR_CORRUPT, "the heap is malformed: %s" REMEDY, problem);
    vector_each (region, &map->regions) {
        problem = region_problem(map, region);
        if (problem)
            return error_create(ERROR_CORRUPT,
                                "the collector's region at 0x%" PRIx64 " is malformed: %s" REMEDY,
                                region->start, problem);
    }
    return NULL;
}

struct error *description_check_type(const struct heap_map *map, const struct heap_type *type)
{
    const char *problem = type_problem(map, type);
    return problem ? error_create(ERROR_CORRUPT, "the type at 0x%" PRIx64 " is malformed: %s",
                                  type->id, problem)
                   : NULL;
}

struct error *description_check_shape(const struct heap_type *type,
                                      const struct object_shape *shape)
{
    if (shape->contents_offset <= type->base_size &&
        (shape->rank <= 1 ||
         fits(shape->bounds_offset, (uint64_t)shape->rank * sizeof(uint32_t), type->base_size)))
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the type at 0x%" PRIx64
                        " is malformed: its contents lie outside an object" REMEDY,
                        type->id);
}

struct error *description_check_string(const struct string_contents *contents)
{
    if (!contents->address || contents->unit_size == 1 || contents->unit_size == sizeof(uint16_t))
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the string at 0x%" PRIx64 " is neither Latin-1 nor UTF-16" REMEDY,
                        contents->address);
}

struct error *description_check_root(const struct root *root)
{
    if (root->name && (unsigned)root->kind <= ROOT_STACK && (unsigned)root->strength <= EDGE_OWNER)
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the root of 0x%" PRIx64 " has no name, or no known kind" REMEDY,
                        root->object);
}
