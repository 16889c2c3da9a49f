// This file turns ZGC's references into the addresses at which their objects are now.
#pragma once

#include "runtimes/hotspot/concurrent/zgc.h"

// This is the `resolve` of struct reference_resolver. An address comes back as it is, and so does a
// word that can be no reference.
uint64_t z_resolve(const struct reference_resolver *resolver, uint64_t word);

// With generations, a frame has plain addresses, and one colour for all of them is kept elsewhere.
// This gives the reference that they make together. It leaves the word as it is if that is no plain
// address, if the colour is none, or under any other collector.
uint64_t z_add_colour(const struct hotspot *jvm, uint64_t word, uint64_t colour);

// This colours an address that is up to date, so that it can go among the words of any frame.
uint64_t z_make_current(const struct hotspot *jvm, uint64_t address);

static inline bool z_is_colour(const struct hotspot *jvm, uint64_t bits)
{
    enum {
        UNUSED_BITS = 0xf,
        AGES = 4
    };
    bits ^= jvm->processor->z_inverted_bits;
    return bits >> Z_COLOUR_BITS == 0 && (bits & UNUSED_BITS) == 0 &&
           __builtin_popcountll(bits) == AGES && __builtin_popcountll(bits & Z_REMAPPED_BITS) == 1;
}

// This counts the granules up to the end of what is reserved for the heap.
uint64_t z_granules(const struct zgc *z);

struct error *z_references_copy(struct concurrent_collector *collector) MUST_CHECK;
void z_references_forget(struct zgc *z);
