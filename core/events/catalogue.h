// A catalogue lists a recording's types of events, and the fields that they have between them.
#pragma once

#include "core/events/excerpt.h"

struct catalogued_type {
    const char *name;
    uint64_t count; // This is 0 until the events are counted.

    // These are the type's descriptions, of which each chunk of a file may have its own.
    VECTOR(const struct event_type *) versions;
};

// A zeroed catalogue is empty.
struct catalogue {
    VECTOR(struct catalogued_type) types; // A type that does not match has no name here.
    size_t matches;
};

void catalogue_deinit(struct catalogue *catalogue);

// The glob matches a whole name, or what follows any dot or slash in it. NULL matches all.
bool event_name_matches(const char *glob, const char *name);

// This finds the types that match, by their indexes, and may count the excerpt's events of each.
struct error *catalogue_take(const struct excerpt *excerpt, const char *glob, bool counts,
                             struct catalogue *catalogue) MUST_CHECK;
