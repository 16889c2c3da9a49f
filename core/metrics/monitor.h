// A monitor keeps the metrics of a process, and of those that replace it, and gives them to its
// exporters. Neither a scraper nor a receiver can make its caller wait, until it finishes.
#pragma once

#include "core/metrics/endpoint.h"
#include "core/metrics/pusher.h"
#include "core/metrics/relay.h"
#include "core/trace/counters.h"

struct monitor_options {
    const char *listen; // Each of these two may be NULL.
    const char *otlp;
    const char *sources; // Unless it is NULL, the runtime reports its counters, and these too.
    uint64_t interval_ns;
};

// A zeroed monitor needs no deinit, but may have one.
struct monitor {
    struct monitor_options options;
    struct metrics metrics;
    attribute_vector resource;
    struct arena arena;
    struct partial partial;
    struct relay relay;
    uint64_t relay_due_ns; // The runtime should be reporting by this time.
    bool has_had_process;

    struct endpoint endpoint;
    struct otlp_settings settings;
    struct pusher *pusher;
    uint64_t next_push_ns;
};

struct error *monitor_init(struct monitor *monitor, const struct monitor_options *options)
    MUST_CHECK;
void monitor_deinit(struct monitor *monitor);

// The program must last until its end is told. If the first one's runtime cannot report, that is a
// failure; a later one may still be starting, and is asked again with each sample.
struct error *monitor_begin_process(struct monitor *monitor, struct program *program) MUST_CHECK;
struct error *monitor_end_process(struct monitor *monitor) MUST_CHECK;

// This says whether the first of the runtime's reports is still expected.
bool monitor_awaits_runtime(const struct monitor *monitor);

// This records the sample, and exports what is due. Without a process, the sample is NULL.
struct error *monitor_update(struct monitor *monitor, struct program *program,
                             const struct sample *sample, struct metrics_view *view) MUST_CHECK;

// This sends what has not been sent, and adds all that was left out or lost to the partial.
struct error *monitor_finish(struct monitor *monitor, struct progress *progress,
                             struct partial *partial) MUST_CHECK;
