// A sampler runs a source of samples on a thread of its own, with its own view of the process, so
// other commands may be used meanwhile.
#pragma once

#include "core/profile/recording/sample_source.h"

struct sampler;

// This does what is slow, and leaves the process as it is. The program's options must outlive the
// sampler.
struct error *sampler_create(const struct program *program, const struct sampling_request *request,
                             struct sampler **result) MUST_CHECK;
void sampler_destroy(struct sampler *sampler);

// The process must be paused for the first, and let go before the second.
struct error *sampler_open(struct sampler *sampler, const struct target *paused) MUST_CHECK;
struct error *sampler_start(struct sampler *sampler) MUST_CHECK;

// This copies all that the sampler has so far into an empty sampling. It gives up if the progress
// is cancelled.
struct error *sampler_read(struct sampler *sampler, bool wants_stacks, struct progress *progress,
                           struct sampling *sampling) MUST_CHECK;

// This says whether the process has ended, or sampling has failed. The sampler can still be read.
bool sampler_has_ended(const struct sampler *sampler);
