// This file counts the exceptions on a heap. Those with the same type and message are one group if
// they were thrown at the same place, and reached the program's own code at the same place.
#pragma once

#include "core/heap/analysis/filter.h"
#include "core/stack/frames.h"

// A frame's function is NULL if there is no such frame, or if it has no name.
struct throw_site {
    struct frame thrower;
    struct frame own; // This is the innermost frame of the program's own code.
};

struct exception_group {
    uint64_t count;
    uint64_t address; // This is the lowest address among the exceptions.
    const char *type;
    const char *message; // The message is NULL if they have none.
    const struct throw_site *site;
    struct shortage shortage;
};

// A zeroed census is empty.
struct exception_census {
    VECTOR(struct exception_group *) groups; // The largest group is first.
    uint64_t left_out;
    struct arena arena;
};

// Exceptions that the runtime made in advance are only counted as left out, unless they are wanted.
struct error *exception_census_take(struct heap *heap, struct object_filter filter,
                                    bool wants_preallocated, struct exception_census *census,
                                    struct partial *partial) MUST_CHECK;
void exception_census_deinit(struct exception_census *census);
