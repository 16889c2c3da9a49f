// This file reads the records that sampled events have written.
#pragma once

#include "core/profile/perf/perf_events.h"

enum record_kind {
    RECORD_SAMPLE,
    RECORD_LOST,

    // These three need the attribute `context_switch`.
    RECORD_SWITCHED_IN,
    RECORD_FELL_ASLEEP,
    RECORD_PREEMPTED,

    // These three need the attributes `task` and `comm`.
    RECORD_THREAD_BEGAN,
    RECORD_THREAD_NAMED,
    RECORD_THREAD_ENDED,
};

// Whatever a record points to lasts until the next draining.
struct perf_record {
    enum record_kind kind;
    struct perf_event *event; // The record is from this event, or from a copy of it.
    uint64_t stream;          // This is the id of that event or that copy.
    uint64_t time_ns;
    uint64_t pid;

    // A sample's thread has its registers as they last were outside the kernel, or none while it
    // exits. Any other record's has only its id, and its name if it has just been given one.
    struct thread thread;

    uint64_t period; // A sample stands for so many events, or nanoseconds.
    bool is_in_kernel;
    struct bytes kernel_frames; // These are return addresses, the innermost first, among marks.
    struct bytes stack;         // This is a copy of the stack, from the stack pointer up.
    bool is_stack_cut;          // The stack goes on beyond the copy.

    uint64_t parent; // This thread has started the one that began.
    uint64_t lost;   // There was no room for so many records.
};

// The result is false for a record of another kind, or of an event that is not in the set.
bool perf_record_parse(struct perf_events *events, const struct arch *arch, struct bytes bytes,
                       struct perf_record *record);

// This visits the records that have come, in the order of their times. They reach as far as
// `events->batch.until_ns`.
typedef struct error *perf_record_visitor(void *context, const struct perf_record *record);
struct error *perf_events_drain(struct perf_events *events, const struct arch *arch,
                                perf_record_visitor *visit, void *context) MUST_CHECK;
