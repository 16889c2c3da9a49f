#include "core/heap/cache/cached_types.h"

static uint64_t add_runs(uint64_t key, struct reference_runs runs)
{
    return cache_key_add(key, runs.items, runs.count * sizeof(*runs.items));
}

static struct error *describe(struct heap *heap, struct heap_type *type, struct cached_type *result)
{
    const char *name;
    TRY(heap_type_name(heap, type, &name));
    uint64_t facts[] = {type->base_size,     type->element_size, type->length_offset,
                        type->first_element, type->owner,        type->is_free,
                        type->orphans};
    uint64_t key = cache_key_add(cache_key_add(0, name, strlen(name)), facts, sizeof(facts));
    *result = (struct cached_type){type->id, add_runs(add_runs(key, type->fields), type->elements)};
    return NULL;
}

// Naming a type may teach the heap another.
struct error *cached_types_list(struct heap *heap, cached_types *types, uint64_t *key)
{
    for (size_t index = 0; index < heap->types.count; index++) {
        struct cached_type described;
        TRY(describe(heap, heap->types.items[index], &described));
        TRY(vector_push(types, described));
    }
    *key = cache_key_add(0, types->items, types->count * sizeof(*types->items));
    return NULL;
}

// All are learnt before any is named, so that they get the same indices if they can.
struct error *cached_types_learn(struct heap *heap, struct cached_array listed,
                                 type_indices *indices, uint64_t *key)
{
    const struct cached_type *types = listed.items;
    bool have_moved = false;
    for (size_t i = 0; i < listed.size / sizeof(*types); i++) {
        struct heap_type *type;
        TRY(heap_type_with_id(heap, types[i].id, &type));
        TRY(vector_push(indices, (uint32_t)type->index));
        have_moved |= type->index != i;
    }
    for (size_t i = 0; i < indices->count; i++) {
        struct cached_type described;
        TRY(describe(heap, heap->types.items[indices->items[i]], &described));
        if (described.description != types[i].description)
            return error_create(ERROR_NOT_FOUND, "a type is not as it was");
    }
    indices->count = have_moved ? indices->count : 0;
    *key = cache_key_add(0, types, listed.size);
    return NULL;
}
