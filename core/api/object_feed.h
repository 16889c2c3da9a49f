// An object feed is a running runtime's own account of its objects: samples of what it allocates,
// and what each collection does. The live facet has its hooks.
#pragma once

#include "core/base/bytes.h"
#include "core/base/ranges.h"

struct reported_allocation {
    uint64_t address;
    uint64_t weight; // The sample stands for so many bytes.
    uint64_t type;   // This is the type's id.
    uint64_t thread; // This is the thread's `own_id`.

    // The stack has return addresses of eight bytes, the innermost first.
    struct bytes stack;
    bool is_cut_short;
};

// The objects of a range have survived, and have moved together or not at all.
struct object_move {
    struct address_range from;
    uint64_t new_start;
};

typedef VECTOR(struct object_move) object_moves;

enum news_kind {
    NEWS_NOTHING,
    NEWS_ALLOCATION,
    NEWS_COLLECTION,
    NEWS_LOSS,      // Something was missed, so any object may have moved or died.
    NEWS_CAUGHT_UP, // All that happened until the time that was asked for has been told.
    NEWS_ENDED,
};

// Whatever news points to lasts until the feed is next read.
struct object_news {
    enum news_kind kind;
    uint64_t time_ns; // The clock is that of monotonic_ns().

    // The feed has told of all that so many collections have moved, as the meter counts them. The
    // figure is 0 before it has told of any.
    uint64_t collections;

    struct reported_allocation allocation;

    // In a collection, the objects in the condemned ranges die, unless they are survivors.
    const address_ranges *condemned;
    const object_moves *survivors;

    uint64_t lost; // In a loss, this counts the events, as far as they are known.
};

// An item of any size begins with this, if it is an object that is followed through collections.
struct followed_place {
    uint64_t address;
    uint64_t destination;
};

// The items are in the order of their addresses.
struct followed_places {
    void *items;
    size_t count;
    size_t item_size;
};

#define FOLLOWED_PLACES(vector)                                                                    \
    ((struct followed_places){(vector)->items, (vector)->count, sizeof(*(vector)->items)})

// This sets the destination of each object that the collection has dealt with, to its next address
// or OBJECT_DEAD. It leaves the others alone, and those whose address is 0.
void followed_places_move(struct followed_places places, const struct object_news *collection);
