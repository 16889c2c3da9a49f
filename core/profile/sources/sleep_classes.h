// The kernel says exactly how long each sleep lasts, but only some sleeps have their stacks read.
// The time of the others goes to the next or the latest stack that was read of a like sleep: one
// that was about as long, and at the same place or else in the same thread. A zeroed table is
// empty.
#pragma once

#include "core/profile/recording/recorder.h"

struct sleep_classes {
    struct map by_key;
    struct arena arena;
};

struct sleep {
    uint32_t label;
    uint64_t place;  // Sleeps at one place are likely to have one stack. It is 0 if unknown.
    uint64_t thread; // This stands in for an unknown place. It is 0 for a thread that is new.
    uint64_t length_ns;
    uint64_t due_ns;                // This much of it has yet to be recorded.
    const struct call_stack *stack; // It is NULL if it was not read. An empty one is only observed.

    // Unless it is NULL, this serves if no like sleep is ever read.
    const struct call_stack *stand_in;
};

void sleep_classes_deinit(struct sleep_classes *classes);

struct error *sleep_classes_add(struct sleep_classes *classes, struct recorder *recorder,
                                const struct sleep *sleep) MUST_CHECK;

// This records the time that still waits for a stack, as far as there is a like one.
struct error *sleep_classes_flush(struct sleep_classes *classes, struct recorder *recorder)
    MUST_CHECK;
