// Metrics are the latest value of each series of one process's counters, as every monitoring format
// needs them. Any thread may record readings. A time is in nanoseconds since the epoch.
#pragma once

#include <pthread.h>

#include "core/api/counter_feed.h"
#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/base/vector.h"

// Core's own samples have this source.
#define SAMPLED_SOURCE "coredig"

// A writer of deltas keeps here how far it has come with a series. Only it uses this.
struct series_mark {
    uint64_t time_ns;
    double value;
    uint64_t count;
};

struct series {
    struct counter_reading latest; // Its value and count are sums of any increments.
    struct cell rate;              // A total rose by so much a second before its latest reading.
    uint64_t start_ns;             // A total counts from this time.
    uint64_t updated_ns;
    uint64_t expires_ns;
    struct series_mark *mark;
    bool is_duplicate; // The runtime reports it, and core samples a counter of the same name.
};

typedef VECTOR(struct counter_attribute) attribute_vector;

struct metrics {
    pthread_mutex_t lock;
    VECTOR(struct series *) all;
    struct map by_key;
    struct arena arena;
    uint64_t sampled_ns;
    struct partial partial;

    uint64_t process_start_ns;
    uint64_t watch_start_ns;
    bool is_successor; // The process has replaced another, so none of its totals is old news.
};

static inline uint64_t epoch_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return timespec_to_ns(now);
}

void metrics_init(struct metrics *metrics);
void metrics_deinit(struct metrics *metrics);

// This forgets all series, for those of a process that began then. No other thread may be
// recording.
void metrics_restart(struct metrics *metrics, uint64_t process_start_ns, bool is_successor);

// A gauge or a level is forgotten after its lifetime. If that is 0, the reading is part of core's
// sample at that time, and lasts until the next.
struct error *metrics_record(struct metrics *metrics, const struct counter_reading *reading,
                             uint64_t time_ns, uint64_t lifetime_ns) MUST_CHECK;

void metrics_add_partial(struct metrics *metrics, const struct partial *partial);

// A view is a copy of the current series, ordered by source, name and kind. It lasts until the
// metrics restart.
struct metrics_view {
    VECTOR(struct series) series;
    const attribute_vector *resource; // These attributes describe the process.
    struct partial partial;
};

struct error *metrics_view_init(struct metrics_view *view, struct metrics *metrics,
                                const attribute_vector *resource) MUST_CHECK;
void metrics_view_deinit(struct metrics_view *view);

static inline bool counter_accumulates(enum counter_kind kind)
{
    return kind == COUNTER_TOTAL || kind == COUNTER_DISTRIBUTION;
}

// Of such a level, what it was before it was watched is unknown.
static inline bool counter_is_change(const struct counter_reading *reading)
{
    return reading->kind == COUNTER_LEVEL && reading->is_increment;
}

// This appends the name, after the source if it needs that.
void counter_append_full_name(const struct counter_reading *reading, struct text *text);
