// This file keeps the heap's one list of types, and each thread's cache of it.

#include <inttypes.h>

#include "core/heap/walk/description.h"
#include "core/heap/walk/heap.h"

enum {
    FIRST_CACHE_BITS = 10,
    PLACES_PER_TYPE = 8, // The table is sparse, because a collision costs a mispredicted branch.
};

static size_t cache_capacity(const struct type_cache *cache)
{
    return (cache->mask + 1) / PLACES_PER_TYPE;
}

static struct error *allocate_cache(struct type_cache *cache, unsigned bits)
{
    size_t places = (size_t)1 << bits;
    *cache = (struct type_cache){.mask = places - 1, .shift = 64 - bits, .count = 1};
    AUTO_FREE uint32_t *numbers = ALLOCATED(calloc(places, sizeof(*numbers)));
    size_t size = cache_capacity(cache) * sizeof(struct type_slot);
    cache->slots = ALLOCATED(aligned_alloc(sizeof(struct type_slot), size));
    cache->numbers = TAKE(numbers);
    return NULL;
}

struct error *type_cache_init(struct type_cache *cache)
{
    return allocate_cache(cache, FIRST_CACHE_BITS);
}

void type_cache_deinit(struct type_cache *cache)
{
    free(cache->numbers);
    free(cache->slots);
    *cache = (struct type_cache){0};
}

static void add_slot(struct type_cache *cache, struct type_slot slot)
{
    size_t place = hash_number(slot.id) >> cache->shift;
    while (cache->numbers[place])
        place = (place + 1) & cache->mask;
    cache->numbers[place] = (uint32_t)cache->count;
    cache->slots[cache->count++] = slot;
}

// The types that were met first, which tend to be the common ones, keep the places of first choice.
static struct error *make_room(struct type_cache *cache)
{
    if (cache->count < cache_capacity(cache))
        return NULL;
    struct type_cache grown;
    TRY(allocate_cache(&grown, 64 - cache->shift + 1));
    for (size_t i = 1; i < cache->count; i++)
        add_slot(&grown, cache->slots[i]);
    type_cache_deinit(cache);
    *cache = grown;
    return NULL;
}

static struct error *find_or_describe(struct heap *heap, uint64_t id, struct heap_type **result)
{
    *result = map_get(&heap->types_by_id, id);
    if (*result)
        return NULL;
    struct program *program = heap->program;
    struct heap_type described = {.id = id, .index = heap->types.count};
    AUTO_ERROR struct error *refusal =
        program->runtime.describe_type(program->instance, &heap->arena, &described);
    if (error_is_fatal(refusal))
        return TAKE(refusal);
    if (refusal)
        return error_create(ERROR_CORRUPT, "bad type pointer 0x%" PRIx64, id);
    TRY(description_check_type(&heap->map, &described));
    *result = ALLOCATED(arena_copy(&heap->arena, &described, 1, sizeof(described)));
    TRY(vector_push(&heap->types, *result));
    return map_put(&heap->types_by_id, id, *result);
}

struct error *heap_type_with_id(struct heap *heap, uint64_t id, struct heap_type **type)
{
    pthread_mutex_lock(&heap->type_lock);
    struct error *error = find_or_describe(heap, id, type);
    pthread_mutex_unlock(&heap->type_lock);
    return error;
}

struct error *heap_learn_type(struct heap *heap, uint64_t id, struct type_cache *cache)
{
    struct heap_type *type;
    TRY(heap_type_with_id(heap, id, &type));
    TRY(make_room(cache));
    add_slot(cache, (struct type_slot){id, type->base_size, type->element_size, type, type->index});
    return NULL;
}

struct error *heap_type_name(struct heap *heap, struct heap_type *type, const char **name)
{
    struct program *program = heap->program;
    if (!type->name && program->runtime.name_type)
        TRY(error_keep_fatal(program->runtime.name_type(program->instance, type, &type->name)));
    if (!type->name)
        type->name = ALLOCATED(arena_format(&heap->arena, "(type 0x%" PRIx64 ")", type->id));
    *name = type->name;
    return NULL;
}
