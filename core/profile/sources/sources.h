// These are the kinds of profile that follow from samples alone.
#pragma once

#include "core/profile/recording/sample_source.h"

extern const struct sample_source cpu_source;
extern const struct sample_source counter_source; // It samples the request's `event`.
extern const struct sample_source wall_source;
extern const struct sample_source lock_source;
extern const struct sample_source allocation_source;

// This adds one of the counter source's samples, with the weight of its period.
struct error *counter_add_sample(struct recorder *recorder, const struct perf_record *sample,
                                 struct sampled_thread *thread) MUST_CHECK;
