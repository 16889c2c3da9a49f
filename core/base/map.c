#include "core/base/map.h"

#include "core/base/bytes.h"

enum {
    FIRST_CAPACITY = 16
};

void map_deinit(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    const uint8_t *next = bytes;
    uint64_t hash = length;
    for (; length >= sizeof(uint64_t); length -= sizeof(uint64_t), next += sizeof(uint64_t)) {
        hash = hash_number(hash ^ load_u64(next));
        hash ^= hash >> 32;
    }
    uint64_t tail = 0;
    if (length)
        memcpy(&tail, next, length);
    return hash_number(hash ^ tail);
}

// hash_number() is a bijection, so a slot without a name is told apart by its hash alone.
static struct map_slot *find_slot(const struct map *map, uint64_t hash, const char *name,
                                  size_t length)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (hash >> 32) & mask;; i = (i + 1) & mask) {
        struct map_slot *slot = &map->slots[i];
        if (!slot->value)
            return slot;
        if (slot->hash != hash)
            continue;
        if (!name || (strncmp(slot->name, name, length) == 0 && slot->name[length] == '\0'))
            return slot;
    }
}

static struct error *grow(struct map *map)
{
    size_t capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    struct map_slot *slots = ALLOCATED(calloc(capacity, sizeof(*slots)));
    for (size_t i = 0; i < map->capacity; i++) {
        if (!map->slots[i].value)
            continue;
        size_t place = (map->slots[i].hash >> 32) & (capacity - 1);
        while (slots[place].value)
            place = (place + 1) & (capacity - 1);
        slots[place] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
    return NULL;
}

static struct error *put(struct map *map, struct map_slot entry, size_t length)
{
    if (map->count * 2 >= map->capacity)
        TRY(grow(map));
    struct map_slot *slot = find_slot(map, entry.hash, entry.name, length);
    map->count += !slot->value;
    *slot = entry;
    return NULL;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find_slot(map, hash_number(key), NULL, 0)->value : NULL;
}

struct error *map_put(struct map *map, uint64_t key, void *value)
{
    return put(map, (struct map_slot){.hash = hash_number(key), .value = value}, 0);
}

void *map_get_name(const struct map *map, const char *name)
{
    return map_get_prefix(map, name, strlen(name));
}

void *map_get_prefix(const struct map *map, const char *name, size_t length)
{
    return map->count ? find_slot(map, hash_bytes(name, length), name, length)->value : NULL;
}

struct error *map_put_name(struct map *map, const char *name, void *value)
{
    size_t length = strlen(name);
    struct map_slot entry = {.hash = hash_bytes(name, length), .name = name, .value = value};
    return put(map, entry, length);
}

void *map_next(const struct map *map, size_t *place)
{
    while (*place < map->capacity) {
        void *value = map->slots[(*place)++].value;
        if (value)
            return value;
    }
    return NULL;
}
