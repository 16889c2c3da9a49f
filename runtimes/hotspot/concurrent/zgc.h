// ZGC keeps objects in pages, and knows each by its offset in the heap. A reference has a colour,
// which says since when it has not been repaired. With one generation the colour is above the
// offset, and the heap is mapped once for each colour. With two it is below the address.
#pragma once

#include "runtimes/hotspot/concurrent/collector.h"
#include "runtimes/hotspot/concurrent/rows.h"

enum {
    Z_GRANULE_SHIFT = 21,
    Z_YOUNG = 0, // The only generation has this number too.
    Z_OLD = 1,
    Z_GENERATIONS = 2,

    // With generations, a colour has one bit of four for its age in relocations, and one of two for
    // each of three other ages.
    Z_COLOUR_BITS = 16,
    Z_FIRST_REMAPPED_BIT = 12,
    Z_REMAPPED_BITS = 0xf000,
};

// A table has an address or 0 for each granule of the heap.
struct z_table {
    uint64_t length;
    uint64_t items;
};

// A forwarding says where the objects of one page have gone.
struct z_forwarding {
    uint64_t record;
    uint64_t start;
    unsigned shift;
    uint64_t length;
    struct window entries; // It is empty unless they have been copied.
};

struct z_generation {
    struct z_table table; // It leads to the JVM's forwardings.
    VECTOR(struct z_forwarding) forwardings;
    VECTOR(uint32_t) numbers; // Each granule has its forwarding's index plus 1, or 0.
};

struct zgc {
    struct concurrent_collector collector;
    bool has_generations;
    uint64_t inverted_bits; // This and the next are copies of the processor's.
    bool colours_overlap;
    uint64_t offset_mask;
    uint64_t base; // Objects are shown at this address plus their offsets.

    // The mask tells current colours from stale ones. Its value is part of the copy.
    uint64_t mask_address;
    uint64_t mask;

    struct z_table pages;
    struct z_generation generations[Z_GENERATIONS];

    // The resolver runs on several threads, so it cannot ask the layout for these.
    struct {
        uint64_t start;
        uint64_t shift;
        uint64_t length;
        uint64_t entries;
    } forwarding_offsets;

    struct z_stacks *stacks; // It is NULL until a frame has been read; see z_stacks.h.
};

extern const struct concurrent_methods zgc_methods;

// This gives the row that stands for one of the first JVM_Z_ rows in this kind of ZGC.
static inline size_t z_row(const struct zgc *z, size_t row)
{
    return z->has_generations ? row : row + (JVM_X_GLOBALS - JVM_Z_GLOBALS);
}
