// This file makes call stacks of the allocations that a runtime reports. It remembers the names of
// addresses, types and threads for a few seconds, since any of them may be used again for another.
// A zeroed memory is empty.
#pragma once

#include "core/profile/recording/recorder.h"

struct reported_stacks {
    struct map frames;
    struct map types;
    struct map threads;
    struct arena arena;
    uint64_t began_ns;
    struct call_stack scratch;
};

void reported_stacks_deinit(struct reported_stacks *memory);

// This replaces the stack, and counts it. The stack ends with the type, and is empty if its thread
// is not wanted.
struct error *reported_stacks_name(struct reported_stacks *memory, struct recorder *recorder,
                                   const struct reported_allocation *allocation,
                                   struct call_stack *stack) MUST_CHECK;
