// The few places where memory accumulates, each with whom to blame.
#pragma once

#include "core/heap/footprint.h"
#include "core/heap/piles.h"

enum {
    MOST_LEAKS = 10,
    MOST_OTHER_HOLDERS = 3,
};

struct leak {
    struct pile pile;
    const struct holder *holder;
    const struct holder *others[MOST_OTHER_HOLDERS]; // some that share it; NULL after the last
    const char *path;             // from the holder to the container, or else to an item
    struct heap_object container; // its type is NULL if the items are in no one object
    uint64_t item;                // the address of one
};

struct leaks {
    VECTOR(struct leak) all; // the largest first
    struct footprint footprint;
    struct arena arena;
};

// Fills in heap->leaks, and heap->retention before it.
struct error *heap_find_leaks(struct heap *heap, struct partial *partial) MUST_CHECK;
void leaks_destroy(struct leaks *leaks);
