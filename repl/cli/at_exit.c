#include "repl/cli/at_exit.h"

#include "core/trace/stepping.h"
#include "repl/language/script.h"
#include "repl/session/live.h"

enum {
    POLL_MICROSECONDS = 2000
};

static struct error *run_to_event(struct session *session, bool is_starting,
                                  struct trace_event *event)
{
    struct program *program = session->program;
    enum probe_mechanism mechanism;
    struct probe probes[BREAKPOINT_SLOTS];
    TRY(live_choose_mechanism(session, &mechanism));
    TRY(process_pause(program));
    TRY(process_refresh(program));
    size_t count = exit_choose_probes(program, is_starting, probes);
    if (count == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "the program has no function called exit to stop at");
    live_end_user_pause(session);
    for (bool is_armed = false; event->kind == TRACE_NOTHING;
         is_armed = !live_obey_suspend(session)) {
        if (!is_armed)
            TRY(process_run_with_probes(program, probes, count, mechanism));
        TRY(progress_check(&session->progress));
        TRY(tracer_wait(program->tracer, UINT64_MAX, event));
    }
    return NULL;
}

static struct error *hold_at_exit(struct session *session, const struct trace_event *event)
{
    tracer_note_exiting(session->program->tracer, event->thread.id);
    return live_hold(session, event->thread.id);
}

static struct error *await_exiting(struct session *session, struct trace_event *event)
{
    struct program *program = session->program;
    live_end_user_pause(session);
    do {
        live_obey_suspend(session);
        TRY(progress_check(&session->progress));
        if (!live_is_traced(session))
            TRY(tracer_pause(program->tracer));
        tracer_resume(program->tracer);
        TRY(tracer_wait(program->tracer, UINT64_MAX, event));
    } while (event->kind != TRACE_EXITING && event->kind != TRACE_EXIT);
    return NULL;
}

// Without breakpoints, the last moment at which the program can be caught is its last system call.
static struct error *run_to_last_system_call(struct session *session, bool *is_there)
{
    struct trace_event event = {.kind = TRACE_NOTHING};
    tracer_follow_system_calls(session->program->tracer, true);
    struct error *error = await_exiting(session, &event);
    tracer_follow_system_calls(session->program->tracer, false);
    TRY(error);
    *is_there = event.kind == TRACE_EXITING;
    return *is_there ? hold_at_exit(session, &event) : NULL;
}

static struct error *run_to_exit(struct session *session, bool *is_there)
{
    enum probe_mechanism mechanism;
    *is_there = false;
    if (string_equal(live_state(session), "ended"))
        return NULL;
    if (error_consume(process_choose_mechanism(session->control.unsafe_breakpoints, &mechanism)))
        return run_to_last_system_call(session, is_there);
    TRY(live_finish_start(session));
    for (bool is_starting = false; !string_equal(live_state(session), "ended");) {
        struct trace_event event = {.kind = TRACE_NOTHING};
        TRY(run_to_event(session, is_starting, &event));
        *is_there = event.kind == TRACE_HIT && !is_starting;
        if (*is_there)
            return hold_at_exit(session, &event);
        is_starting = event.kind == TRACE_EXEC;
    }
    return NULL;
}

static struct error *await_end(struct session *session, bool was_inspected)
{
    int status;
    live_let_go(session);
    while (!tracer_has_ended(session->program->tracer, &status)) {
        TRY(progress_check(&session->progress));
        usleep(POLL_MICROSECONDS);
        // Threads that the exit killed before their release hold up the end until they are reaped.
        live_let_go(session);
    }
    if (status == 0 && was_inspected)
        return NULL;
    AUTO_TEXT struct text ending = {0};
    live_append_ending(session, &ending);
    return error_create(ERROR_SCRIPT, "the program %s%s", text_string(&ending),
                        was_inspected ? "" : " without calling exit, so it was not inspected");
}

struct error *at_exit_run(struct session *session, const strings *commands)
{
    bool is_there;
    if (!session->program || !session->program->was_launched)
        return error_create(ERROR_USAGE, "--at-exit needs the program that --run started");
    TRY(run_to_exit(session, &is_there));
    struct error *error = NULL;
    session->target_users++;
    vector_each (command, commands) {
        if (is_there && !error && !session->quitting)
            error = script_run_argument(session, *command);
    }
    session->target_users--;
    AUTO_ERROR struct error *ending = await_end(session, is_there);
    if (error && ending && ending->code != ERROR_INTERRUPTED)
        session_warn(session, "%s", ending->message);
    return error ? error : TAKE(ending);
}
