// A trend has the values that one counter of a recording took, in the order of time.
#pragma once

#include "core/events/excerpt.h"

struct point {
    uint64_t time_ns;
    double value;
};

struct trend {
    const char *name;
    VECTOR(struct point) points;
};

// A zeroed set is empty.
struct trend_set {
    VECTOR(struct trend *) all;
    struct map by_name;
    struct arena arena;
};

void trend_set_deinit(struct trend_set *set);

// This reads every counter of the whole recording, since a value at the edge of an excerpt depends
// on those beyond it.
struct error *trend_set_read(struct trend_set *set, const struct excerpt *excerpt) MUST_CHECK;

// A counter that was not recorded has a trend without points.
const struct trend *trend_named(const struct trend_set *set, const char *name);

// This gives the latest point at or before the time, if it is no older than `age_ns`, or else NULL.
const struct point *trend_latest(const struct trend *trend, uint64_t time_ns, uint64_t age_ns);

// A tract is a span of time for which a trend has figures, and what they come to over it.
struct tract {
    uint64_t from_ns;
    uint64_t to_ns;
    double amount;
};

// A mean over less of a span than this says too little about the whole.
static inline bool covers_nearly_all(uint64_t covered_ns, uint64_t from_ns, uint64_t to_ns)
{
    return covered_ns > 0 && covered_ns >= (to_ns - from_ns) / 10 * 9;
}

// Each value is a mean since the point before, and the amount is in value-nanoseconds. The tract is
// the part of the span that the points cover, and is empty if they cover none.
struct tract trend_integrate(const struct trend *trend, uint64_t from_ns, uint64_t to_ns);

// Each value is a running total, and the amount is its rise from the first point in the span to the
// last.
struct tract trend_rise(const struct trend *trend, uint64_t from_ns, uint64_t to_ns);

// This gives a running total's rise in each second of the span. It is NAN unless points at most
// `gap_ns` apart cover nearly all of that.
double trend_rate(const struct trend *trend, uint64_t from_ns, uint64_t to_ns, uint64_t gap_ns);
