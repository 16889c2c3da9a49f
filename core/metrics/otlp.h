// This file writes metrics as an ExportMetricsServiceRequest of OTLP, and reads the answer to one.
#pragma once

#include "core/metrics/metrics.h"

// This appends what has been updated since the previous call, or nothing, and moves the marks of
// the series on. Totals are deltas since then, unless they are to be cumulative.
struct error *otlp_append_request(const struct metrics_view *view, bool is_cumulative,
                                  struct text *request) MUST_CHECK;

// This says how many points the receiver has rejected, although it accepted the request.
uint64_t otlp_count_rejected(struct bytes response);
