// This file writes metrics in Prometheus's text format, with names that are translated as
// OpenTelemetry specifies: underscores, the unit, and `_total` for a total.
#pragma once

#include "core/metrics/metrics.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

// A series whose translated name clashes with another's is left out, and added to the partial.
struct error *prometheus_append(const struct metrics_view *view, struct text *page,
                                struct partial *partial) MUST_CHECK;
