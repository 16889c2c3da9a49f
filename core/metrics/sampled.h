// This file makes metrics of what core samples from outside a process.
#pragma once

#include "core/metrics/metrics.h"
#include "core/trace/counters.h"

// The process's own figures have OpenTelemetry's names, and its plugin names the runtime's.
struct error *metrics_record_sample(struct metrics *metrics, const struct program *program,
                                    const struct sample *sample) MUST_CHECK;

// This records only that there is no process.
struct error *metrics_record_absence(struct metrics *metrics) MUST_CHECK;
