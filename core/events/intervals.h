// This file gives the figures of `counters` for each slice of a recording.
#pragma once

#include "core/events/slices.h"
#include "core/events/stops.h"
#include "core/events/trends.h"

// But for `slices`, new intervals are zeroed.
struct intervals {
    struct slices slices;
    struct trend_set counters;
    struct stop_log stops;
    bool knows_pauses;
    double *sampled_bytes; // Samples of allocation stand in for a total. This may be NULL.
};

void intervals_deinit(struct intervals *intervals);

struct error *intervals_read(struct intervals *intervals, const struct excerpt *excerpt) MUST_CHECK;

// A size is the latest that was recorded in the slice, or just before. A figure may be unknown.
struct interval_figures {
    struct cell heap_size;
    struct cell committed;
    struct cell resident;
    struct cell allocation_rate;
    struct cell gc_percent;
    struct cell cpu_percent;
    struct cell thread_count;
    struct cell exception_rate;
    const struct stop *collection; // This is the last that ended in the slice, or NULL.
};

struct interval_figures intervals_figures(const struct intervals *intervals, size_t slice);

// This gives the value that any counter had at the slice's end, or NAN.
double intervals_value(const struct intervals *intervals, const struct trend *trend, size_t slice);
