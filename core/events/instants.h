// This file writes and reads the times of a recording, which are in nanoseconds since the epoch.
#pragma once

#include "core/api/events.h"

// Both forms are in UTC.
struct timestamp {
    char full[64];  // This is the form of RFC 3339, to the microsecond.
    char clock[32]; // This is the time of day, to the millisecond.
};

void timestamp_from_epoch(uint64_t time_ns, struct timestamp *timestamp);

// This appends a length of time as in "850 ms" or "12.5 s".
void text_append_duration(struct text *text, uint64_t span_ns);

// This appends text such as "2025-03-01 14:02:00.120 to 14:07:00.130 UTC".
void text_append_span(struct text *text, uint64_t from_ns, uint64_t to_ns);

// This reads an offset from the recording's start ("90s", "1.5m"), one from its end ("-30s"), a
// time of day ("14:02", "14:02:10.5+02:00") or a date and time of RFC 3339. A time without a zone
// is in UTC, as all that coredig shows are. A time of day is on the day nearest to the recording.
struct error *instant_parse(const char *text, const struct recording_facts *facts,
                            uint64_t *time_ns) MUST_CHECK;
