// A counter set counts events, by perf's names for them, in a process and in those that it starts.
// A zeroed set is empty.
#pragma once

#include "core/base/cell.h"
#include "core/profile/perf/perf_events.h"

enum {
    MOST_COUNTERS = 16
};

struct counter {
    char name[32]; // It is in lower case.
    struct perf_event_attr attributes;
    struct perf_events events;
};

struct counter_set {
    struct counter counters[MOST_COUNTERS];
    size_t count;
};

// The names are separated by commas. One that comes twice is counted once.
struct error *counter_set_init(struct counter_set *set, const char *names) MUST_CHECK;
void counter_set_deinit(struct counter_set *set);

// The result is the counter's position, or -1.
int counter_set_find(const struct counter_set *set, const char *name);

// This counts from zero, in place of whatever was counted before.
struct error *counter_set_start(struct counter_set *set, const struct target *paused) MUST_CHECK;

// A count is unknown if the machine has no such counter, or if the user may not see its events.
struct counts {
    uint64_t time_ns;
    struct cell counts[MOST_COUNTERS];
};

struct counts counter_set_read(const struct counter_set *set);

// The result has what was counted between the two readings, and the time between them.
struct counts counts_since(const struct counts *earlier, const struct counts *later);
