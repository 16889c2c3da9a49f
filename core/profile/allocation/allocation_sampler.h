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

// This visits the samples that have come, as a flush does, but does not read the runtime's total.
struct error *allocation_sampler_drain(struct allocation_sampler *sampler) MUST_CHECK;
