// A map is a hash table from numbers or from strings to pointers. A zeroed map is empty. A map owns
// neither its keys nor its values, and no value is NULL.
#pragma once

#include "core/base/error.h"

struct map_slot {
    uint64_t hash;
    const char *name;
    void *value;
};

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

#define AUTO_MAP CLEANUP(map_deinit)

void map_deinit(struct map *map);

// One map holds numbers or names, never both. Putting a key again replaces its value.
void *map_get(const struct map *map, uint64_t key);
struct error *map_put(struct map *map, uint64_t key, void *value) MUST_CHECK;

void *map_get_name(const struct map *map, const char *name);
void *map_get_prefix(const struct map *map, const char *name, size_t length);
struct error *map_put_name(struct map *map, const char *name, void *value) MUST_CHECK;

// This gives the values one by one, in no order, and then NULL. `place` begins as 0.
void *map_next(const struct map *map, size_t *place);

uint64_t hash_bytes(const void *bytes, size_t length);

// This is Fibonacci hashing, so the high bits are the well-mixed ones.
static inline uint64_t hash_number(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}
