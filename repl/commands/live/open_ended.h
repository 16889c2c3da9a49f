// What the commands that follow a running process share: when they end, and the time of day.
#pragma once

#include "repl/language/command.h"

#define LIMIT_OPTIONS(THINGS)                                                                      \
    {"count", "N", "end after this many " THINGS, OPERAND_WORD},                                   \
    {                                                                                              \
        "duration", "S", "end after this many seconds", OPERAND_WORD                               \
    }

// These are the time in full, and the time of day for people.
#define TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(time, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_utc, "utc", CELL_TEXT, 0)

struct limits {
    uint64_t rows_left;
    uint64_t deadline_ns;
};

// Call it when the waiting begins.
struct error *limits_read(const struct call *call, struct limits *limits) MUST_CHECK;

// Leaves the span alone if the option was not given.
struct error *call_option_seconds(const struct call *call, const char *name, uint64_t *span_ns)
    MUST_CHECK;

// Whether a limit was reached, or the user pressed Ctrl-C.
bool limits_reached(const struct call *call, const struct limits *limits);

// Sleeps until then, and gives false as soon as a limit is reached.
bool limits_wait(const struct call *call, const struct limits *limits, uint64_t until_ns);

struct timestamp {
    char full[64]; // RFC 3339, UTC, to the microsecond
    char clock[32];
};

void timestamp_from_monotonic(uint64_t time_ns, struct timestamp *timestamp);
