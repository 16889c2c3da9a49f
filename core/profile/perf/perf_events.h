// This file opens the kernel's perf events on every thread of a process, and on the threads that it
// makes later. Nothing is loaded into the process, and the events end with coredig. A zeroed set is
// empty.
#pragma once

#include "core/base/map.h"
#include "core/profile/perf/perf_rings.h"
#include "core/target/target.h"

// An event is opened on one thread, and on one processor if it is sampled. The threads that this
// one starts, and theirs, get copies.
struct perf_event {
    uint64_t id;
    uint64_t thread;
    int descriptor;
    unsigned kind; // The events of a set's first addition have the kind 0, and so on.
    uint64_t sample_type;

    // The kernel goes on reporting a clock's first period after it has been changed.
    uint64_t period;
    uint64_t earlier_period;
    uint64_t changed_ns;

    // These two are for the set's user.
    uint64_t observed;
    bool is_marked;
};

struct perf_events {
    VECTOR(struct perf_event) all;
    struct map by_id; // This maps an id to its event's index, plus one.
    unsigned kinds;
    struct perf_rings *rings; // They are NULL until an event is sampled.
    struct perf_batch batch;
    bool sees_kernel; // The latest addition counts what happens in the kernel too.
};

void perf_events_deinit(struct perf_events *events);

// These take the threads of a paused process, and leave the events disabled. Time in the kernel
// counts where that is allowed. They fail with ERROR_UNSUPPORTED if there is no such counter.
//
// A sample has its thread's registers, and `sample_stack_user` bytes of its stack. `sample_type`
// may add PERF_SAMPLE_CALLCHAIN, for the kernel's frames, and PERF_SAMPLE_PERIOD. With the latter,
// a software event or a breakpoint that has no `freq` is sampled every time, whatever its period.
struct error *perf_events_add_sampled(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes) MUST_CHECK;
struct error *perf_events_add_counted(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes) MUST_CHECK;

void perf_events_enable(const struct perf_events *events, bool enabled);

// The copies that threads have of the event keep their period, and later copies get the new one.
void perf_event_set_period(struct perf_event *event, uint64_t period);

// The count of an event that is not sampled is scaled up if its counter had to take turns with
// others.
uint64_t perf_events_count(const struct perf_events *events);
uint64_t perf_event_count(const struct perf_event *event);

// The kernel cannot make a record of 64 KiB, so this is about as much of a stack as it copies.
enum {
    SAMPLED_STACK = 62 * 1024
};
