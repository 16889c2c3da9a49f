// An allocation sampler probes the slow path of a runtime's allocator, with breakpoints that stop
// nothing, and gives each sample the bytes that it stands for. It keeps the recorder's tally.
#pragma once

#include "core/profile/recording/recorder.h"

// Whatever a sample points to lasts until the visitor returns.
struct allocation_sample {
    const struct perf_record *record;
    struct sampled_thread *thread;
    const struct allocation *allocation;
    const struct call_stack *stack; // Its innermost frame is the type.
    uint64_t weight;                // The sample stands for so many bytes.
};

// Only the samples of wanted threads are visited, in the order of their times.
typedef struct error *allocation_visitor(void *context, const struct allocation_sample *sample);

struct allocation_sampler;

// These go with the hooks of a sample source: prepare, open, start, step, flush and close.
struct error *allocation_sampler_create(struct recorder *recorder, allocation_visitor *visit,
                                        void *context, struct allocation_sampler **result)
    MUST_CHECK;
struct error *allocation_sampler_open(struct allocation_sampler *sampler,
                                      const struct target *paused) MUST_CHECK;
struct error *allocation_sampler_start(struct allocation_sampler *sampler) MUST_CHECK;
struct error *allocation_sampler_step(struct allocation_sampler *sampler) MUST_CHECK;
struct error *allocation_sampler_flush(struct allocation_sampler *sampler) MUST_CHECK;
void allocation_sampler_destroy(struct allocation_sampler *sampler);

enum hit_fate {
    HIT_UNDECIDED,
    HIT_WANTED,
    HIT_UNWANTED,
};

// With a sieve, which gets the visitor's context, a hit waits to be unwound until that has decided
// on its object. So the time for unwinding goes to the few that matter. A hit that can wait no
// longer counts as wanted. The tally has them all, but the visits are no longer in order.
typedef enum hit_fate allocation_sieve(void *context, uint64_t time_ns, uint64_t address);
void allocation_sampler_use_sieve(struct allocation_sampler *sampler, allocation_sieve *sieve);

// No sample from before this time is still to be visited.
uint64_t allocation_sampler_visited_until(const struct allocation_sampler *sampler);

// The runtime's total tells better than the clock how much the gaps between windows held. This
// corrects what was observed by as much as that is in doubt, and never for what is known to be
// missing. The result is the factor.
double allocation_correct_tally(struct tally *tally);

// Each says by how many points a share may be off, over all the time that was sampled, because
// of the windows. A sampler with a sieve does not know them.
struct allocation_errors {
    double by_chance;
    double by_stalls;
};

struct allocation_errors allocation_sampler_errors(const struct allocation_sampler *sampler);
