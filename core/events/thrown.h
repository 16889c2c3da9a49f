// This file counts the exceptions that a recording saw thrown, with equal ones merged.
#pragma once

#include "core/events/excerpt.h"

struct thrown_group {
    uint64_t count;
    uint64_t first_ns;
    const char *type; // Any of these texts may be NULL.
    const char *message;
    struct source_position thrower;
    const char *own_frame;
};

// A zeroed census is empty.
struct thrown_census {
    VECTOR(struct thrown_group *) groups; // The largest is first.
    uint64_t count;                       // So many were recorded, of whatever type.
    struct map by_key;
    struct arena arena;
};

void thrown_census_deinit(struct thrown_census *census);

// The glob may be NULL.
struct error *thrown_census_take(const struct excerpt *excerpt, const char *type_glob,
                                 struct thrown_census *census) MUST_CHECK;
