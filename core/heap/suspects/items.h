// The items of a suspect are the objects that accumulate in it.
#pragma once

#include "core/heap/suspects/suspects.h"

struct items {
    struct heap_type *type;
    uint64_t count;   // This counts the objects of all types that have the type's name.
    uint32_t example; // This is the position of one item.

    // This is the method of the delegates that hold the items, or NULL if none do.
    const char *callback;
};

// The items' type is the program's own if one repeats in the suspect, and else the heaviest that is
// no part of a collection.
struct error *suspect_find_items(struct suspects *suspects, const struct suspect *suspect,
                                 struct items *items) MUST_CHECK;
