// This file opens the kernel's perf events on every thread of a process, and on the threads that it
// makes later. Nothing is loaded into the process, and the events end with coredig. A zeroed set is
// empty.
#pragma once

#include <linux/perf_event.h>

#include "core/target/target.h"

struct perf_ring {
    struct perf_event_mmap_page *control; // The page is NULL for a processor that is offline.
    size_t size;    // This is the size of the records, which follow the control page.
    int descriptor; // The ring is mapped from this event, or the descriptor is -1.
};

struct perf_events {
    VECTOR(int) descriptors;
    VECTOR(struct perf_ring) rings; // Each processor has one ring.
    bool sees_kernel;
    struct text record;
};

void perf_events_deinit(struct perf_events *events);

// These take the threads of a paused process, and leave the events disabled. Time in the kernel
// counts where that is allowed. The second fails with ERROR_UNSUPPORTED if there is no such
// counter.
struct error *perf_events_add_sampled(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes) MUST_CHECK;
struct error *perf_events_add_counted(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes) MUST_CHECK;

void perf_events_enable(const struct perf_events *events, bool enabled);

// The count is scaled up if the counter had to take turns with others.
uint64_t perf_events_count(const struct perf_events *events);

struct perf_sample {
    uint64_t pid;
    bool is_in_kernel;
    struct thread thread; // The thread is as it last was outside the kernel.
    struct bytes stack;   // This is a copy of its stack, from the stack pointer up.
};

// Draining visits the samples that have come, and adds to `lost` those for which there was no room.
typedef struct error *perf_sample_visitor(void *context, const struct perf_sample *sample);
struct error *perf_events_drain(struct perf_events *events, const struct arch *arch,
                                perf_sample_visitor *visit, void *context, uint64_t *lost)
    MUST_CHECK;

// The result is how many bytes of records wait to be drained.
uint64_t perf_events_backlog(const struct perf_events *events);

enum {
    SAMPLED_STACK = 32 * 1024
};
