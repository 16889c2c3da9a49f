// A virtual thread that waits has left its carrier, so the kernel records nothing of it. This file
// adds such threads' time to a profile of waits, from a few of them that the plugin reads in each
// round.
#pragma once

#include "core/profile/sources/lock_waits.h"

// A zeroed sampler is ready, once `counted_ns` has the time at which the profile began.
struct parked_sampler {
    uint64_t counted_ns; // The threads' time has been recorded up to here.
    uint64_t worked_ns;  // The sampler has used this much processor time.
    uint64_t due_ns;
    uint64_t rounds;
    unsigned failures; // So many rounds in a row have failed.
    double whole_ns;   // This is the time of all the threads, and the next that of those not read.
    double unread_ns;
    const char *omission; // It is as in struct parked_survey.

    // A round is recorded only once it is whole.
    VECTOR(struct parked_stack) stacks;
    size_t stack_count;
};

void parked_sampler_deinit(struct parked_sampler *sampler);

// This takes a round if one is due, or is forced. With a judge, only waits for locks count.
struct error *parked_sampler_step(struct parked_sampler *sampler, struct recorder *recorder,
                                  struct lock_judge *judge, bool is_forced) MUST_CHECK;

void parked_sampler_conclude(const struct parked_sampler *sampler, struct sampling *sampling);
