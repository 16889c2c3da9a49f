// From JDK 25 on, JFR throttles the events of I/O and of exceptions, and does not say what it has
// dropped. A throttle log finds the times at which as many came through as the throttle allows.
#pragma once

#include "runtimes/hotspot/jfr/survey.h"

// A zeroed log is empty.
struct jfr_throttle_log {
    VECTOR(uint64_t) ends[ROLE_COUNT]; // A throttle sees an event as it ends.
    const char *names[ROLE_COUNT];
};

void jfr_throttle_log_deinit(struct jfr_throttle_log *log);

// This ignores an event that has no throttle.
struct error *jfr_throttle_log_add(struct jfr_throttle_log *log, const struct jfr_survey *survey,
                                   const struct jfr_reader *reader, const struct jfr_record *event)
    MUST_CHECK;

// This forgets the exceptions of a span in which the JVM's own count shows that none is missing.
void jfr_throttle_log_clear_exceptions(struct jfr_throttle_log *log, uint64_t from_ns,
                                       uint64_t to_ns);

void jfr_throttle_log_report(struct jfr_throttle_log *log, const struct jfr_survey *survey,
                             struct partial *partial);
