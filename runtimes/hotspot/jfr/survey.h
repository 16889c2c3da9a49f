// A survey is one quick walk through a recording, which finds what must be known before any event
// is given: its span, its settings, and what it has lost.
#pragma once

#include "runtimes/hotspot/jfr/recording.h"

// A throttle lets about so many events through in each window of time.
struct jfr_throttle {
    uint64_t events;
    uint64_t window_ns;
};

struct jfr_setting {
    bool is_enabled; // It was enabled at some time.
    bool is_throttled;
    struct jfr_throttle throttle; // This is the last that was in force, or zeroed if it is unknown.
    bool lacks_stacks;
    uint64_t threshold_ns; // This is the highest that was in force.
};

struct jfr_period {
    uint64_t since_ns;
    uint64_t period_ns;
};

// These are async-profiler's settings. An interval is 0 if it has the default.
struct jfr_profiler {
    bool counts_other_events; // Its samples are of a counter that is no clock.
    bool has_cpu;
    bool has_wall;
    bool has_live;
    uint64_t interval_ns;
    uint64_t wall_interval_ns;
    uint64_t allocation_interval;
};

struct jfr_survey {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t roles; // The recording has events of these roles.

    struct jfr_setting settings[ROLE_COUNT];
    VECTOR(struct jfr_period) periods; // These are jdk.ExecutionSample's, in the order of time.
    struct jfr_profiler profiler;

    uint64_t lost_bytes;
    uint64_t losses;
};

// This makes the recording's survey, unless it has one.
struct error *jfr_survey_require(struct jfr_recording *recording) MUST_CHECK;
void jfr_survey_destroy(struct jfr_survey *survey);

// This adds what every result from the surveyed recording lacks.
void jfr_survey_report_losses(const struct jfr_recording *recording, struct partial *partial);
