// Turns one sample into a stack of a profile. The process has run on since, so the stack is read
// from the sample's copy of it alone.
#pragma once

#include "core/profile/perf_events.h"
#include "core/profile/profile.h"
#include "core/program/program.h"

struct sampled_stack {
    uint32_t leaf;
    uint64_t weight; // 1, or the bytes that one allocation stands for
    bool is_broken;
};

// Loads the names and rules that most samples will need, for which the first ones would be lost.
struct error *sampled_stack_prepare(struct program *program) MUST_CHECK;

// The stack of an allocation ends with its type, in place of the runtime's own frames.
struct error *sampled_stack_add(struct program *program, const struct perf_sample *sample,
                                struct profile *profile, struct sampled_stack *stack) MUST_CHECK;
