// This file turns one sample into a stack of a profile. The process has run on since, so the stack
// is read from the sample's copy of it alone.
#pragma once

#include "core/profile/perf_events.h"
#include "core/profile/profile.h"
#include "core/program/program.h"

struct sampled_stack {
    uint32_t leaf;
    uint64_t weight; // The weight is 1, or the bytes that one allocation stands for.
    bool is_broken;
};

// This loads the names and unwinding rules that most samples will need. The first samples would be
// lost if they had to wait for that.
struct error *sampled_stack_prepare(struct program *program) MUST_CHECK;

// The stack of an allocation ends with its type, in place of the runtime's own frames.
struct error *sampled_stack_add(struct program *program, const struct perf_sample *sample,
                                struct profile *profile, struct sampled_stack *stack) MUST_CHECK;
