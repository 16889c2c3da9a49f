// The command `continue` runs a process until it reaches a breakpoint, crashes or ends.

#include <inttypes.h>

#include "core/base/signal_names.h"
#include "core/lifecycle/lifecycle.h"
#include "core/stack/fault.h"
#include "core/stack/thread_label.h"
#include "core/trace/ptrace/stopped_thread.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"
#include "repl/language/script.h"
#include "repl/language/selection.h"

struct running {
    struct call *call;
    struct limits limits;
    enum probe_mechanism mechanism;
    bool has_mechanism;
    struct compiled_breakpoint compiled[BREAKPOINT_SLOTS];
    bool stopped;
    struct running_names names;
};

static struct error *set_running(struct running *running)
{
    struct call *call = running->call;
    const struct breakpoints *all = &call->session->control.breakpoints;
    if (all->count > 0 && !running->has_mechanism)
        TRY(live_choose_mechanism(call->session, &running->mechanism));
    TRY(process_pause(call->program));
    live_drop_stale_breakpoints(call->session);
    size_t masked = tracer_count_masked_threads(call->program->tracer);
    if (all->count > 0 && !running->has_mechanism && running->mechanism == PROBES_SAFE &&
        masked > 0)
        session_warn(
            call->session,
            "%zu of the threads block SIGURG, and do not stop at breakpoints while they do",
            masked);
    running->has_mechanism |= all->count > 0;

    struct probe probes[BREAKPOINT_SLOTS];
    for (size_t i = 0; i < all->count; i++) {
        probes[i] = all->items[i].probe;
        TRY(breakpoint_compile(&all->items[i], call->program, &call->arena, &running->compiled[i]));
    }
    live_end_user_pause(call->session);
    call->session->focus.frame = cell_unknown();
    return process_run_with_probes(call->program, probes, all->count, running->mechanism);
}

#define CONTINUE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                       \
    PUBLIC(event, CELL_TEXT, COLUMN_WIDTH(5))                                                      \
    PUBLIC(id, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                     \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL)                                                   \
    SECRET(value, CELL_TEXT, COLUMN_OPTIONAL)                                                      \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(continue_row, CONTINUE_COLUMNS);

static struct error *emit_event(struct call *call, const char *name, const char *detail)
{
    struct timestamp time;
    timestamp_from_monotonic(monotonic_ns(), &time);
    struct continue_row row = {.time = cell_text(time.full),
                               .shown_utc = cell_text(time.clock),
                               .event = cell_text(name),
                               .value = cell_text(detail)};
    return emit_row(call, row.cells);
}

static struct error *report_exit(struct call *call)
{
    AUTO_TEXT struct text ending = {0};
    text_format(&ending, "process %" PRIu64 " ", call->program->target->pid);
    live_append_ending(call->session, &ending);
    return emit_event(call, "exit", ending.data);
}

static struct error *report_crash(struct call *call, const struct trace_event *event)
{
    struct fault fault;
    struct selected_frame blamed;
    struct timestamp time;
    char name[SIGNAL_NAME_SIZE];
    AUTO_TEXT struct text text = {0};
    TRY(live_hold(call->session, event->thread.id));
    TRY(program_find_fault(call->program, &fault));
    if (!fault.thread)
        return report_exit(call);
    TRY(stack_select_frame(call->program, fault.thread, fault.position, &blamed));
    const char *thread_name;
    TRY(program_thread_name(call->program, fault.thread->id, &thread_name));
    timestamp_from_monotonic(event->time_ns, &time);
    text_format(&text, "%s; `crash` says more, and the process dies when it is let go",
                fatal_signal_name(fault.signal.number, name));
    return emit(
        call, continue_row, .time = cell_text(time.full), .shown_utc = cell_text(time.clock),
        .event = cell_text("crash"), .thread = cell_unsigned(fault.thread->id),
        .address = cell_address(blamed.frame.address), .function = cell_text(blamed.frame.function),
        .value = cell_text(text.data), .thread_name = cell_text(thread_name));
}

static struct error *emit_hit(struct running *running, const struct trace_event *event,
                              const struct hit *hit)
{
    struct call *call = running->call;
    const struct breakpoint *breakpoint = &call->session->control.breakpoints.items[event->slot];
    uint64_t pc = event->thread.registers.values[call->program->target->arch->pc];
    AUTO_TEXT struct text place = {0};
    const char *known = running->compiled[event->slot].place;
    if (!known || !breakpoint->logs)
        TRY(program_append_place(call->program, pc, &place));
    struct timestamp time;
    timestamp_from_monotonic(event->time_ns, &time);
    running->limits.rows_left--;
    const char *name = breakpoint->logs                          ? "log"
                       : breakpoint->probe.kind == PROBE_EXECUTE ? "break"
                                                                 : "watch";
    return emit(call, continue_row, .time = cell_text(time.full),
                .shown_utc = cell_text(time.clock), .event = cell_text(name),
                .id = cell_unsigned(breakpoint->id), .thread = cell_unsigned(event->thread.id),
                .address = cell_address(pc), .function = cell_text(place.data ? place.data : known),
                .value = cell_text(hit->values.data), .number = hit->number,
                .thread_name = cell_text(
                    running_thread_name(&running->names, call->program->target, event->thread.id)));
}

static struct error *run_commands(struct running *running, const char *commands)
{
    struct session *session = running->call->session;
    session->control.in_breakpoint_commands = true;
    session->control.goes_on = false;
    struct error *error = script_run_text(session, commands);
    session->control.in_breakpoint_commands = false;
    // The commands may have closed the target.
    running->stopped =
        error || !session->control.goes_on || session->program != running->call->program;
    return running->stopped || running->limits.rows_left == 0 ? error : set_running(running);
}

// Only the thread that hit is stopped while its condition and its log are worked out.
static struct error *handle_hit(struct running *running, const struct trace_event *event)
{
    struct call *call = running->call;
    struct breakpoint *breakpoint = &call->session->control.breakpoints.items[event->slot];
    const struct compiled_breakpoint *compiled = &running->compiled[event->slot];
    AUTO_ARENA struct arena scratch = {0};
    struct expr_scope scope = call_scope(call);
    // The code that hits a watchpoint differs from hit to hit, and so would its variables.
    if (breakpoint->probe.kind != PROBE_EXECUTE)
        scope.find_local = NULL;
    scope.find_registers = call_find_registers;
    scope.thread = &event->thread;
    call_use_thread(call, &event->thread);
    scope.arena = &scratch;
    program_invalidate(call->program);

    CLEANUP(hit_deinit) struct hit hit = {0};
    TRY(breakpoint_judge_hit(breakpoint, compiled, &scope, &hit));
    if (hit.action != HIT_STOP) {
        tracer_resume(call->program->tracer);
        if (hit.action == HIT_LOG && call_output_is_congested(call)) {
            live_let_go(call->session);
            partial_add(&call->partial, 0, 0,
                        "hits may have been missed while nothing read the output");
        }
        return hit.action == HIT_LOG ? emit_hit(running, event, &hit) : NULL;
    }

    running->stopped = true;
    TRY(live_hold(call->session, event->thread.id));
    TRY(emit_hit(running, event, &hit));
    return breakpoint->commands ? run_commands(running, breakpoint->commands) : NULL;
}

static struct error *await_event(struct running *running, struct trace_event *event)
{
    struct call *call = running->call;
    struct tracer *tracer = call->program->tracer;
    live_obey_suspend(call->session);
    int status;
    if (!tracer_is_tracing(tracer) && !tracer_has_ended(tracer, &status))
        TRY(set_running(running));
    *event = (struct trace_event){.kind = TRACE_EXIT};
    return tracer_is_tracing(tracer)
               ? tracer_wait_or_catch(tracer, running->limits.deadline_ns, event)
               : NULL;
}

static struct error *follow_events(struct running *running)
{
    struct call *call = running->call;
    while (!running->stopped && !limits_reached(call, &running->limits)) {
        struct trace_event event;
        TRY(await_event(running, &event));
        if (event.kind == TRACE_EXIT) {
            running->stopped = true;
            return report_exit(call);
        }
        if (event.kind == TRACE_FATAL) {
            running->stopped = true;
            return report_crash(call, &event);
        }
        if (event.kind == TRACE_HIT)
            TRY(handle_hit(running, &event));
        if (event.kind != TRACE_EXEC)
            continue;
        TRY(process_refresh(call->program));
        TRY(emit_event(call, "exec", call->program->target->command_line));
        call->session->control.breakpoints.image = 0;
        running->stopped = call->session->control.breakpoints.count > 0;
        live_drop_stale_breakpoints(call->session);
        TRY(running->stopped ? live_hold(call->session, 0) : set_running(running));
    }
    return NULL;
}

static struct error *follow(struct running *running)
{
    struct call *call = running->call;
    TRY(set_running(running));
    TRY(limits_read(call, &running->limits));
    // Ctrl-C is how this command is meant to end, wherever it lands.
    TRY(error_ignore(follow_events(running), ERROR_INTERRUPTED));
    if (!running->stopped)
        live_take_interrupt(call->session);
    return running->stopped || !call->session->at_prompt || call->session->quitting
               ? NULL
               : live_hold(call->session, 0);
}

// A process that is left traced but running would wait for coredig at its next signal.
static struct error *run_continue(struct call *call)
{
    struct session *session = call->session;
    TRY(live_require(session, call->command->name));
    if (session->control.in_breakpoint_commands) {
        session->control.goes_on = true;
        call->table.column_count = 0;
        return NULL;
    }
    struct running running = {.call = call};
    TRY(limits_read(call, &running.limits));
    struct error *error = follow(&running);
    running_names_deinit(&running.names);
    live_end_brief_pause(session);
    return error;
}

const struct command command_continue = {
    .name = "continue",
    .options = {LIMIT_OPTIONS("hits")},
    .summary = "Run until a breakpoint or a crash stops the process, it ends, or Ctrl-C",
    .help = "event is break, watch, log, crash, exec or exit. A crash is a signal that is about to "
            "end the process with a core dump; those that it handles pass. At the prompt the "
            "process is paused afterwards.",
    .example = "continue --duration 0.1",
    .table =
        {
            COLUMNS(CONTINUE_COLUMNS),
            .streams = true,
        },
    .pause = PAUSE_NEVER,
    .run = run_continue,
};
