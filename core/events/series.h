// A series has the values that one counter of a recording took, in the order of time.
#pragma once

#include "core/events/excerpt.h"

struct point {
    uint64_t time_ns;
    double value;
};

struct series {
    const char *name;
    VECTOR(struct point) points;
};

// A zeroed set is empty.
struct series_set {
    VECTOR(struct series *) all;
    struct map by_name;
    struct arena arena;
};

void series_set_deinit(struct series_set *set);

// This reads every counter of the whole recording, since a value at the edge of an excerpt depends
// on those beyond it.
struct error *series_set_read(struct series_set *set, const struct excerpt *excerpt) MUST_CHECK;

// A counter that was not recorded has a series without points.
const struct series *series_named(const struct series_set *set, const char *name);

// This gives the latest point at or before the time, if it is no older than `age_ns`, or else NULL.
const struct point *series_latest(const struct series *series, uint64_t time_ns, uint64_t age_ns);

// A tract is a span of time for which a series has figures, and what they come to over it.
struct tract {
    uint64_t from_ns;
    uint64_t to_ns;
    double amount;
};

// Each value is a mean since the point before, and the amount is in value-nanoseconds. The tract is
// the part of the span that the points cover, and is empty if they cover none.
struct tract series_integrate(const struct series *series, uint64_t from_ns, uint64_t to_ns);

// Each value is a running total, and the amount is its rise from the first point in the span to the
// last.
struct tract series_rise(const struct series *series, uint64_t from_ns, uint64_t to_ns);

// This gives a running total's rise in each second of the span. It is NAN unless points at most
// `gap_ns` apart cover some of that.
double series_rate(const struct series *series, uint64_t from_ns, uint64_t to_ns, uint64_t gap_ns);
