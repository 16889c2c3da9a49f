// This file says what kind of collection was observed, and which method is to blame for it.
#pragma once

#include "core/trace/timeline.h"

struct trigger_description {
    struct text stack;
    // The site is the innermost method that is the program's own, or else the innermost of all.
    const char *site;
    bool site_is_own;
};

// This names one frame, so that what naming needs is loaded before any thread waits for it.
struct error *collection_prepare_triggers(struct program *program, bool wants_stack) MUST_CHECK;

// The description must be zeroed. The caller deinitialises its stack, even after a failure.
struct error *collection_find_trigger(struct program *program, bool wants_stack,
                                      const struct observed_collection *collection,
                                      struct trigger_description *trigger) MUST_CHECK;

const char *collection_kind(const struct observed_collection *collection);

// This gives the total that a record has, or else the sum of its generations' sizes.
struct cell collection_total(struct cell given, const struct cell *sizes, size_t count);
