#include "repl/commands/live/open_ended.h"

#include <inttypes.h>
#include <time.h>

#include "core/target/linux/procfs.h"
#include "repl/language/arguments.h"
#include "repl/session/live.h"

#define LONGEST_SLEEP_NS (100 * NS_PER_MS)

struct error *call_option_seconds(const struct call *call, const char *name, uint64_t *span_ns)
{
    enum {
        MINUTE = 60,
        LONGEST_SECONDS = 1000000000,
    };
    const char *text = call_option(call, name);
    if (!text)
        return NULL;
    char *end;
    double seconds = strtod(text, &end);
    if (string_equal(end, "m") || string_equal(end, "h"))
        seconds *= *end++ == 'm' ? MINUTE : MINUTE * MINUTE;
    if ((*end && !string_equal(end, "s")) || !(seconds > 0 && seconds < LONGEST_SECONDS))
        return call_misused(
            call, "--%s takes seconds, such as 30 or 0.5, or else 10m or 2h, not `%s`", name, text);
    *span_ns = (uint64_t)(seconds * NS_PER_SECOND);
    return NULL;
}

struct error *limits_read(const struct call *call, struct limits *limits)
{
    uint64_t span = 0;
    *limits = (struct limits){UINT64_MAX, UINT64_MAX};
    TRY(call_option_seconds(call, "duration", &span));
    if (span)
        limits->deadline_ns = monotonic_ns() + span;
    return call_option_number(call, "count", &limits->rows_left);
}

bool limits_reached(const struct call *call, const struct limits *limits)
{
    return live_take_interrupt(call->session) || limits->rows_left == 0 ||
           monotonic_ns() >= limits->deadline_ns;
}

bool limits_wait(const struct call *call, const struct limits *limits, uint64_t until_ns)
{
    until_ns = min_u64(until_ns, limits->deadline_ns);
    while (!limits_reached(call, limits)) {
        uint64_t now = monotonic_ns();
        if (now >= until_ns)
            return now < limits->deadline_ns;
        usleep((useconds_t)(min_u64(until_ns - now, LONGEST_SLEEP_NS) / NS_PER_US));
    }
    return false;
}

bool call_process_has_ended(const struct call *call)
{
    struct process_usage usage;
    return string_equal(live_state(call->session), "ended") ||
           error_consume(procfs_read_usage(call->program->target->pid, &usage));
}

struct error *call_follow_restart(struct call *call, bool *has_restarted)
{
    struct session *session = call->session;
    struct error *error = live_attach(session, session->control.process_name);
    *has_restarted = !error;
    for (struct call *stage = call; stage; stage = stage->next)
        stage->program = session->program;
    if (error)
        return error_keep_fatal(error);
    live_let_go(session);
    session_warn(session, "%s has started again, as process %" PRIu64,
                 session->control.process_name, session->program->target->pid);
    return NULL;
}

void timestamp_from_monotonic(uint64_t time_ns, struct timestamp *timestamp)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    timestamp_from_epoch(timespec_to_ns(now) - (monotonic_ns() - time_ns), timestamp);
}
