#include "core/heap/walk/counter.h"

enum {
    FIRST_PLACES = 1 << 10,
    PREFETCH_DISTANCE = 768,
    PLACES_PER_TYPE = 8, // The table is sparse, because a collision costs a mispredicted branch.
    LONGEST_STRETCH = 1 << 24, // A lane passes at most so many bytes between two checks for Ctrl-C.
};

// This size fits in no stretch, so a word that happens to match an empty slot's key stops the lane.
#define EMPTY_SIZE UINT32_MAX

void header_counter_deinit(struct header_counter *counter)
{
    free(counter->slots);
    free(counter->type_indexes);
    *counter = (struct header_counter){0};
}

// This gives the key's slot, or the empty one where it would go.
static inline struct counter_slot *find_slot(const struct header_counter *counter, uint64_t key)
{
    size_t place = hash_number(key) >> (64 - __builtin_ctzll(counter->places));
    while (UNLIKELY(counter->slots[place].key != key) &&
           counter->slots[place].base_size != EMPTY_SIZE)
        place = (place + 1) & (counter->places - 1);
    return &counter->slots[place];
}

static void add_slot(struct header_counter *counter, struct counter_slot slot, uint32_t type_index)
{
    struct counter_slot *place = find_slot(counter, slot.key);
    *place = slot;
    counter->type_indexes[place - counter->slots] = type_index;
    counter->used++;
}

static int compare_counts(const void *left, const void *right)
{
    const struct counter_slot *a = *(struct counter_slot *const *)left;
    const struct counter_slot *b = *(struct counter_slot *const *)right;
    return compare_u64(b->tally.count, a->tally.count);
}

// The commonest types get the places of first choice.
static struct error *grow(struct header_counter *counter)
{
    CLEANUP(header_counter_deinit)
    struct header_counter grown = {.places = max_u64(2 * counter->places, FIRST_PLACES)};
    grown.slots =
        ALLOCATED(aligned_alloc(sizeof(*grown.slots), grown.places * sizeof(*grown.slots)));
    grown.type_indexes = ALLOCATED(calloc(grown.places, sizeof(*grown.type_indexes)));
    for (size_t i = 0; i < grown.places; i++)
        grown.slots[i] = (struct counter_slot){.base_size = EMPTY_SIZE};
    AUTO_VECTOR VECTOR(struct counter_slot *) used = {0};
    for (size_t i = 0; i < counter->places; i++) {
        if (counter->slots[i].base_size != EMPTY_SIZE)
            TRY(vector_push(&used, &counter->slots[i]));
    }
    vector_sort(&used, compare_counts);
    vector_each (slot, &used)
        add_slot(&grown, **slot, counter->type_indexes[*slot - counter->slots]);
    struct header_counter old = *counter;
    *counter = grown;
    grown = old;
    return NULL;
}

struct error *header_counter_learn(struct header_counter *counter, const struct heap_map *map,
                                   const struct object_batch *batch)
{
    const struct plain_header *header = &map->plain_header;
    for (size_t i = 0; header->type_mask && i < batch->count; i++) {
        const struct heap_type *type = batch->objects[i].type;
        const uint8_t *word = window_at(
            batch->window, batch->objects[i].address + header->type_offset, sizeof(uint64_t));
        if (!word || type->is_irregular || type->base_size >= LONGEST_STRETCH)
            continue;
        if (counter->used >= counter->places / PLACES_PER_TYPE)
            TRY(grow(counter));
        struct counter_slot slot = {.key = load_u64(word) & header->type_mask,
                                    .base_size = type->base_size + map->alignment - 1,
                                    .element_size = type->element_size};
        if (find_slot(counter, slot.key)->base_size == EMPTY_SIZE)
            add_slot(counter, slot, (uint32_t)type->index);
    }
    return NULL;
}

// A stretch is the bytes that a lane may pass. A whole header can be read anywhere in it.
struct stretches {
    const uint8_t *at[MOST_LANES];
    const uint8_t *end[MOST_LANES];
};

static void pass_objects(const struct header_counter *counter, const struct heap_map *map,
                         struct stretches *stretches, size_t count)
{
    // These are local copies, so that no store to a tally can change them.
    const struct header_counter table = *counter;
    const struct plain_header header = map->plain_header;
    const uint64_t aligned = ~(uint64_t)(map->alignment - 1);
    for (;;) {
        for (size_t lane = 0; lane < count; lane++) {
            const uint8_t *at = stretches->at[lane];
            __builtin_prefetch(at + PREFETCH_DISTANCE);
            uint64_t key = load_u64(at + header.type_offset) & header.type_mask;
            struct counter_slot *slot = find_slot(&table, key);
            uint64_t elements = (uint64_t)slot->element_size * load_u32(at + header.length_offset);
            uint64_t size = (slot->base_size + elements) & aligned;
            if (UNLIKELY(size >= (uint64_t)(stretches->end[lane] - at)))
                return;
            slot->tally.count++;
            slot->tally.bytes += size;
            stretches->at[lane] = at + size;
        }
    }
}

void header_counter_advance(struct header_counter *counter, const struct heap_map *map,
                            struct scan_lane *lanes, size_t lane_count)
{
    if (counter->used == 0)
        return;
    struct stretches stretches = {0};
    for (size_t i = 0; i < lane_count; i++) {
        // A length may lie just beyond what every object has.
        uint64_t end = lanes[i].readable - sizeof(uint32_t);
        if (lanes[i].next < lanes[i].marked_until || lanes[i].next >= end)
            return;
        stretches.at[i] = lanes[i].bytes;
        stretches.end[i] = lanes[i].bytes + min_u64(end - lanes[i].next, LONGEST_STRETCH);
    }
    pass_objects(counter, map, &stretches, lane_count);
    for (size_t i = 0; i < lane_count; i++) {
        lanes[i].next += (uint64_t)(stretches.at[i] - lanes[i].bytes);
        lanes[i].bytes = stretches.at[i];
    }
}

void header_counter_add_to(const struct header_counter *counter, struct tally *by_type)
{
    for (size_t i = 0; i < counter->places; i++) {
        const struct tally *counted = &counter->slots[i].tally;
        if (counted->count == 0)
            continue;
        by_type[counter->type_indexes[i]].count += counted->count;
        by_type[counter->type_indexes[i]].bytes += counted->bytes;
    }
}
