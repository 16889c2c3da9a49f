// The commands that follow a running process share their limits, which say when they end, and their
// timestamps.
#pragma once

#include "core/events/instants.h"
#include "repl/language/command.h"

#define LIMIT_OPTIONS(THINGS)                                                                      \
    {"count", "N", "end after this many " THINGS, OPERAND_WORD},                                   \
    {                                                                                              \
        "duration", "S", "end after this many seconds", OPERAND_WORD                               \
    }

// These columns have the time in full, and the time of day for people.
#define TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(time, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_utc, "utc", CELL_TEXT, 0)

struct limits {
    uint64_t rows_left;
    uint64_t deadline_ns;
};

// The duration counts from this call, so make it when the waiting begins.
struct error *limits_read(const struct call *call, struct limits *limits) MUST_CHECK;

// The span is left alone if the option was not given.
struct error *call_option_seconds(const struct call *call, const char *name, uint64_t *span_ns)
    MUST_CHECK;

// The result is true if a limit was reached, or the user pressed Ctrl-C.
bool limits_reached(const struct call *call, const struct limits *limits);

// This sleeps until `until_ns`, but gives false as soon as a limit is reached.
bool limits_wait(const struct call *call, const struct limits *limits, uint64_t until_ns);

// This is true already while the process is on its way out.
bool call_process_has_ended(const struct call *call);

// The session's process must have been attached to by its name. This does nothing until exactly one
// process has that name again, and then makes it the target of the session and of the pipeline.
struct error *call_follow_restart(struct call *call, bool *has_restarted) MUST_CHECK;

void timestamp_from_monotonic(uint64_t time_ns, struct timestamp *timestamp);
