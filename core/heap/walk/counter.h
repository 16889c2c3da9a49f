// A header counter counts objects by type without listing them, in a fraction of the time that a
// scan takes. It passes only what it has been taught: objects with a plain header, of a type that a
// scan has met. Anything else, damage included, stops it and is left to the scan.
#pragma once

#include "core/heap/walk/walk.h"

struct tally {
    uint64_t count;
    uint64_t bytes;
};

struct counter_slot {
    uint64_t key;
    uint32_t base_size; // The size includes alignment - 1, so that a mask rounds it up.
    uint32_t element_size;
    struct tally tally;
};

// Each thread has a counter of its own. A zeroed counter knows no type.
struct header_counter {
    struct counter_slot *slots; // The slots are a hash table.
    uint32_t *type_indexes;     // This has the index of each slot's type.
    size_t places;
    size_t used;
};

void header_counter_deinit(struct header_counter *counter);

struct error *header_counter_learn(struct header_counter *counter, const struct heap_map *map,
                                   const struct object_batch *batch) MUST_CHECK;

// This moves the lanes on, in step, until one of them needs the scan.
void header_counter_advance(struct header_counter *counter, const struct heap_map *map,
                            struct scan_lane *lanes, size_t lane_count);

// This adds the counter's tallies to `by_type`, which is indexed by type.
void header_counter_add_to(const struct header_counter *counter, struct tally *by_type);
