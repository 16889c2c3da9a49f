// This header keeps sets of addresses as ranges that are in order and do not overlap.
#pragma once

#include "core/base/vector.h"

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct address_range) address_ranges;

// This appends a range, or joins it to the last one if they touch. Whatever part of it does not lie
// beyond the last one is dropped.
static inline struct error *ranges_append(address_ranges *ranges, struct address_range range)
{
    if (range.start >= range.end)
        return NULL;
    if (ranges->count == 0 || vector_last(ranges)->end < range.start)
        return vector_push(ranges, range);
    vector_last(ranges)->end = max_u64(vector_last(ranges)->end, range.end);
    return NULL;
}

// This gives the index of the first range that ends after the address.
static inline size_t ranges_first_after(const address_ranges *ranges, uint64_t address)
{
    size_t place =
        vector_count_keys_up_to(ranges->items, ranges->count, sizeof(*ranges->items), address);
    return place > 0 && ranges->items[place - 1].end > address ? place - 1 : place;
}

// This says how many bytes of the range the set has.
static inline uint64_t ranges_overlap(const address_ranges *ranges, struct address_range range)
{
    uint64_t bytes = 0;
    for (size_t i = ranges_first_after(ranges, range.start);
         range.start < range.end && i < ranges->count && ranges->items[i].start < range.end; i++)
        bytes +=
            min_u64(ranges->items[i].end, range.end) - max_u64(ranges->items[i].start, range.start);
    return bytes;
}
