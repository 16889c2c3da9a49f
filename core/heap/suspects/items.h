// What accumulates in a suspect.
#pragma once

#include "core/heap/suspects/suspects.h"

struct items {
    struct heap_type *type;
    uint64_t count;       // Of all types that have its name.
    uint32_t example;     // A position.
    const char *callback; // The method of the delegates that hold them; NULL if none do.
};

// It is the program's own type if one repeats there, and else the heaviest that is no part of a
// collection.
struct error *suspect_find_items(struct suspects *suspects, const struct suspect *suspect,
                                 struct items *items) MUST_CHECK;
