// With --runtime, `counters` has a row for each series, since those are many and come and go.
#pragma once

#include "core/events/instants.h"
#include "core/metrics/metrics.h"
#include "repl/language/command.h"

// This replaces the call's columns, before its first row.
void metric_rows_begin(struct call *call);

// The time is that of the monotonic clock.
struct error *metric_rows_emit(struct call *call, const struct metrics_view *view, uint64_t time_ns)
    MUST_CHECK;

// The counter is named as in a recording: "SOURCE/NAME{ATTRIBUTES}", where only NAME is needed.
struct error *metric_rows_emit_recorded(struct call *call, const struct timestamp *time,
                                        const char *counter, double value) MUST_CHECK;
