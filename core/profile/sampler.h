// A sampler samples a running process's stacks, by CPU time or by allocation. It works on a thread
// of its own, with its own view of the process, so other commands may be used meanwhile.
#pragma once

#include "core/profile/profile.h"
#include "core/program/program.h"

struct sampler;

// A hot spot counts how often an instruction was the one running.
struct hot_spot {
    uint64_t address;
    uint64_t samples;
};

struct sampling {
    struct profile profile;
    VECTOR(struct hot_spot) hot_spots; // The hot spots are in address order.
    const char *event;                 // The name is a static string.
    uint64_t elapsed_ns;
    uint64_t samples;
    uint64_t lost;
    uint64_t broken;  // This many stacks could not be followed to their ends.
    bool has_ended;   // The process has ended.
    bool is_doubtful; // The samples of allocation add up to far more than the runtime's own total.
};

void sampling_deinit(struct sampling *sampling);

#define AUTO_SAMPLING CLEANUP(sampling_deinit)

// The process must be paused, and may be let go at once. A frequency of 0 samples allocation.
struct error *sampler_create(struct program *program, uint64_t frequency, struct sampler **result)
    MUST_CHECK;
void sampler_destroy(struct sampler *sampler);

// This loads what naming frames needs, and begins to sample.
struct error *sampler_start(struct sampler *sampler) MUST_CHECK;

// This copies all that the sampler has so far into a zeroed record.
struct error *sampler_read(struct sampler *sampler, struct sampling *sampling) MUST_CHECK;
bool sampler_has_ended(struct sampler *sampler);
