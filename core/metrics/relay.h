// A relay records what a runtime's counter feed reports. It has a thread of its own, so that the
// runtime never waits for whatever holds coredig's commands up.
#pragma once

#include "core/metrics/metrics.h"
#include "core/program/program.h"

// A zeroed relay is closed.
struct relay {
    struct live_facet hooks;
    void *feed;
    struct metrics *metrics;
    uint64_t lifetime_ns;
    pthread_t thread;
    atomic_bool is_closing;
    atomic_bool has_reported_all; // Every source has had its first turn.
    atomic_bool is_broken;        // The feed has failed, and has not worked since.
};

// The program and the metrics must outlive the relay.
struct error *relay_init(struct relay *relay, struct program *program,
                         const struct counter_request *request, struct metrics *metrics) MUST_CHECK;
void relay_deinit(struct relay *relay);
