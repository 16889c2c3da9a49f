// The heap's one list of types, and each thread's cache of it.

#include <inttypes.h>

#include "core/heap/heap.h"

enum {
    FIRST_CACHE_BITS = 10,
    // A collision costs a mispredicted branch, so a cache is kept sparse while that is cheap.
    LARGEST_SPARSE_CACHE = 1 << 16,
    SPARSE_SLOTS_PER_TYPE = 16,
    DENSE_SLOTS_PER_TYPE = 2,
};

static struct error *allocate_cache(struct type_cache *cache, unsigned bits)
{
    size_t size = (size_t)1 << bits;
    struct type_slot *slots = ALLOCATED(calloc(size, sizeof(*slots)));
    *cache = (struct type_cache){.slots = slots, .mask = size - 1, .shift = 64 - bits};
    return NULL;
}

struct error *type_cache_init(struct type_cache *cache)
{
    return allocate_cache(cache, FIRST_CACHE_BITS);
}

void type_cache_deinit(struct type_cache *cache)
{
    free(cache->slots);
    *cache = (struct type_cache){0};
}

static struct error *make_room(struct type_cache *cache)
{
    size_t size = cache->mask + 1;
    size_t per_type = size < LARGEST_SPARSE_CACHE ? SPARSE_SLOTS_PER_TYPE : DENSE_SLOTS_PER_TYPE;
    if (cache->count * per_type < size)
        return NULL;
    struct type_cache grown;
    TRY(allocate_cache(&grown, 64 - cache->shift + 1));
    for (size_t i = 0; i < size; i++) {
        if (cache->slots[i].type)
            *type_cache_find(&grown, cache->slots[i].id) = cache->slots[i];
    }
    grown.count = cache->count;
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
    TRY(program->runtime.describe_type(program->instance, &heap->arena, &described));
    *result = ALLOCATED(arena_copy(&heap->arena, &described, 1, sizeof(described)));
    TRY(vector_push(&heap->types, *result));
    return map_put(&heap->types_by_id, id, *result);
}

struct error *heap_learn_type(struct heap *heap, uint64_t id, struct type_cache *cache)
{
    struct heap_type *type;
    pthread_mutex_lock(&heap->type_lock);
    struct error *error = find_or_describe(heap, id, &type);
    pthread_mutex_unlock(&heap->type_lock);
    TRY(error);
    TRY(make_room(cache));
    *type_cache_find(cache, id) = (struct type_slot){id, type->base_size, type->element_size, type};
    cache->count++;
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
