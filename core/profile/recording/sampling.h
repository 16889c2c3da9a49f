// A sampling is what a sampler has found: its stacks, and how far they can be trusted.
#pragma once

#include "core/base/partial.h"
#include "core/profile/profile.h"

// A hot spot counts how often an instruction was the one running.
struct hot_spot {
    uint64_t address;
    uint64_t samples;
};

// The amounts of a tally are in its source's own unit: nanoseconds, bytes or events.
struct tally {
    uint64_t samples;
    uint64_t lost;
    uint64_t broken; // This many stacks could not be followed to their ends.

    uint64_t expected; // The kernel or the runtime gives this total, not the sampler.
    uint64_t observed; // The samples stand for this much of it, whether or not they were kept.
    uint64_t hidden;   // At most this much of the rest was in the kernel, where it cannot be seen.

    // These three are for allocation.
    uint64_t extrapolated; // So much of what was observed is inferred from the times around it.
    uint64_t missed;       // About so much is known to have had no sample.
    double variance;       // This is the variance of `observed`, if samples come by chance.

    uint64_t in_broken_stacks;
    uint64_t in_merged_stacks; // There was no room to tell these stacks apart.
};

// A summary has no pointers, so that a detached profile can send it as it is.
struct sampling_summary {
    char title[32]; // This reads as "CPU" or "Allocation".
    char event[32];
    char if_empty[64];
    char remark[800]; // These sentences follow the counts. There may be none.
    uint64_t elapsed_ns;
    struct tally tally;
    double unaccounted_percent; // It is NAN if there is no total to set the samples against.
    double margin; // Chance may move a share by so many points. It is 0 if that is not estimated.
    bool has_uncounted_losses; // Events were lost, and any number of them may have been samples.
    bool has_ended;            // The process has ended.
    struct partial partial;
};

// A zeroed sampling is empty.
struct sampling {
    struct profile profile;
    VECTOR(struct hot_spot) hot_spots; // The hot spots are in address order.
    struct sampling_summary summary;
};

void sampling_deinit(struct sampling *sampling);

#define AUTO_SAMPLING CLEANUP(sampling_deinit)

// This adds a sentence to the remark.
void sampling_remark(struct sampling *sampling, const char *format, ...) PRINTF_LIKE(2, 3);

struct accounting {
    const char *event;
    enum weight_unit unit;
    uint64_t per_unit; // So much of the source's own unit is one of the profile's.
    uint64_t slack;    // If no more than this is missing, that is put down to chance.
    bool sees_kernel;
    const char *cause; // This says why more may be missing, and completes "since".
};

// This sets the stacks against the tally, and gives them their unit. What is missing becomes the
// frame [unaccounted], and makes the result partial past a twentieth, as do broken stacks.
struct error *sampling_account(struct sampling *sampling, struct accounting accounting) MUST_CHECK;
