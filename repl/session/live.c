#include "repl/session/live.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "core/base/signal_names.h"
#include "core/trace/rest.h"
#include "core/trace/start_up.h"

static bool is_live(const struct session *session)
{
    return session->program && session->program->tracer;
}

bool live_is_traced(const struct session *session)
{
    return is_live(session) && tracer_is_tracing(session->program->tracer);
}

bool live_is_between_uses(const struct session *session)
{
    return session->nesting <= 1 && !session->scripts.streams && !session->target_users &&
           !session->target_readers;
}

struct error *live_attach(struct session *session, const char *pid_or_name)
{
    struct program *program;
    live_let_go(session);
    TRY(process_attach(pid_or_name, &session->options, &program));
    session_replace_program(session, program);
    if (pid_or_name[strspn(pid_or_name, "0123456789")])
        session->control.process_name = ALLOCATED(arena_string(&session->arena, pid_or_name));
    return session->at_prompt ? live_hold(session, 0) : NULL;
}

static struct error *launch_program(struct session *session, char *const *arguments,
                                    struct program **program)
{
    struct launch_options launch = {
        .arguments = arguments,
        .without_input = session->reads_input || isatty(STDIN_FILENO),
        .output_to_errors = session->output.format != FORMAT_TEXT,
        .descriptor_limit = session->control.descriptor_limit,
    };
    live_let_go(session);
    TRY(readers_settle(session));
    return process_launch(&launch, &session->options, program);
}

struct error *live_launch_copy(struct session *session, struct program **program)
{
    return launch_program(session, session->control.launched, program);
}

struct error *live_launch(struct session *session, char *const *arguments, bool stays_at_exec)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    char **kept = ALLOCATED(arena_new(&session->arena, char *, count + 1));
    for (size_t i = 0; i < count; i++)
        kept[i] = ALLOCATED(arena_string(&session->arena, arguments[i]));
    struct program *program;
    TRY(launch_program(session, arguments, &program));
    session_replace_program(session, program);
    session->control.launched = kept;
    session->control.holds_process = session->control.is_starting = true;
    // The next command of a batch may be the one that allows unsafe breakpoints.
    enum probe_mechanism mechanism;
    bool is_settled =
        session->at_prompt ||
        !error_consume(process_choose_mechanism(session->control.unsafe_breakpoints, &mechanism));
    return is_settled && !stays_at_exec ? error_wrap(live_finish_start(session), "%s", arguments[0])
                                        : NULL;
}

struct error *live_finish_start(struct session *session)
{
    if (!session->control.is_starting)
        return NULL;
    session->control.is_starting = false;
    enum probe_mechanism mechanism;
    AUTO_ERROR struct error *refusal = live_choose_mechanism(session, &mechanism);
    if (refusal)
        session_warn(session, "the program is paused a little after its start, since %s",
                     refusal->message);
    struct error *error = refusal ? start_up_run_by_system_calls(session->program)
                                  : start_up_run_with_probes(session->program, mechanism);
    if (error)
        live_let_go(session);
    session_warn_of_version(session);
    return error;
}

void live_append_ending(struct session *session, struct text *text)
{
    int status;
    char name[SIGNAL_NAME_SIZE];
    tracer_has_ended(session->program->tracer, &status);
    if (status < 0)
        text_append(text, "has ended");
    else if (WIFEXITED(status))
        text_format(text, "exited with status %d", WEXITSTATUS(status));
    else
        text_format(text, "was ended by %s", fatal_signal_name(WTERMSIG(status), name));
}

struct error *live_require(struct session *session, const char *command)
{
    if (!is_live(session))
        return error_create(ERROR_USAGE, "%s needs a live process; use -p PID, `attach` or `run`",
                            command);
    int status;
    if (!tracer_has_ended(session->program->tracer, &status))
        return NULL;
    AUTO_TEXT struct text ending = {0};
    live_append_ending(session, &ending);
    return error_create(ERROR_NOT_FOUND,
                        "process %" PRIu64 " %s; `attach`, `run` or `open` another target",
                        session->program->target->pid, text_string(&ending));
}

struct error *live_prepare(struct session *session, enum pause_need need)
{
    if (!is_live(session) || need == PAUSE_NEVER)
        return NULL;
    struct program *program = session->program;
    TRY(live_finish_start(session));
    TRY(live_require(session, "this"));
    if (need == PAUSE_ANYWHERE || (need == PAUSE_PREFER_REST && session->control.holds_process))
        return process_pause(program);
    bool had_to_run;
    TRY(process_pause_at_rest(program, &had_to_run));
    session_warn_of_version(session);
    if (had_to_run && session->control.holds_process)
        session_warn(session,
                     "the process ran on a little, to finish its collection or allocation");
    return NULL;
}

void live_end_brief_pause(struct session *session)
{
    if (!session->control.holds_process)
        live_let_go(session);
}

struct error *live_hold(struct session *session, uint64_t thread)
{
    TRY(process_pause(session->program));
    session->control.holds_process = true;
    if (thread) {
        session->focus.thread = thread;
        session->focus.parked_thread = 0;
        session->focus.frame = cell_unknown();
    }
    return NULL;
}

void live_let_go(struct session *session)
{
    live_end_user_pause(session);
    if (live_is_traced(session)) {
        process_release(session->program);
        session->focus.frame = cell_unknown();
    }
}

void live_end_user_pause(struct session *session)
{
    session->control.holds_process = session->control.is_starting = false;
}

void live_drop_stale_breakpoints(struct session *session)
{
    if (breakpoints_drop_stale(&session->control.breakpoints, session->program->target))
        session_warn(session, "the process has called exec, so its breakpoints are deleted");
}

struct error *live_choose_mechanism(struct session *session, enum probe_mechanism *mechanism)
{
    TRY(process_choose_mechanism(session->control.unsafe_breakpoints, mechanism));
    if (*mechanism == PROBES_UNSAFE)
        session_warn(session, "using unsafe breakpoints: if coredig is killed with SIGKILL now, "
                              "the process dies at the next one");
    return NULL;
}

void live_suspend(struct session *session)
{
    tracing_leave_withdraw(&session->control.leave);
    raise(SIGSTOP);
    session->control.leave.is_withdrawn = false;
}

bool live_obey_suspend(struct session *session)
{
    if (!atomic_exchange(&session->control.suspend_requested, false))
        return false;
    if (session->control.holds_process)
        session_warn(session, "the process runs on while coredig is suspended");
    live_let_go(session);
    live_suspend(session);
    return true;
}

bool live_take_interrupt(struct session *session)
{
    return atomic_exchange(&session->progress.cancelled, false);
}

const char *live_state(struct session *session)
{
    int status;
    if (!is_live(session))
        return NULL;
    if (tracer_has_ended(session->program->tracer, &status))
        return "ended";
    return tracer_is_paused(session->program->tracer) ? "paused" : "running";
}
