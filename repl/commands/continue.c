// Running a process until it reaches a breakpoint, or the start or the end of a collection.

#include <inttypes.h>

#include "core/expr/display.h"
#include "repl/commands/commands.h"
#include "repl/commands/open_ended.h"
#include "repl/script.h"

#define UNTRACED_CHECK_MICROSECONDS 20000

// A breakpoint's expressions, parsed once for all its hits.
struct compiled {
    struct expr *condition;
    struct expr *logged[MOST_LOGGED];
    const char *place;
};

struct running {
    struct call *call;
    struct limits limits;
    enum probe_mechanism mechanism;
    bool has_mechanism;
    struct compiled compiled[BREAKPOINT_SLOTS];
    bool stopped;
};

static struct error *compile(struct call *call, const struct breakpoint *breakpoint,
                             struct compiled *compiled)
{
    AUTO_TEXT struct text place = {0};
    *compiled = (struct compiled){0};
    if (breakpoint->probe.kind == PROBE_EXECUTE)
        TRY(program_append_place(call->program, breakpoint->probe.address, &place));
    compiled->place = place.length ? ALLOCATED(text_keep(&place, &call->arena)) : NULL;
    for (size_t i = 0; i < breakpoint->logged_count; i++)
        TRY(expr_parse(breakpoint->logged[i], call->program, &call->arena, &compiled->logged[i]));
    return breakpoint->condition ? expr_parse(breakpoint->condition, call->program, &call->arena,
                                              &compiled->condition)
                                 : NULL;
}

// Without breakpoints there is nothing to trace for, unless coredig must learn how its child ends.
static struct error *set_running(struct running *running)
{
    struct call *call = running->call;
    const struct breakpoints *all = &call->session->breakpoints;
    if (all->count == 0 && !call->program->was_launched) {
        live_let_go(call->session);
        return NULL;
    }
    if (all->count > 0 && !running->has_mechanism)
        TRY(live_choose_mechanism(call->session, &running->mechanism));
    TRY(process_pause(call->program));
    breakpoints_drop_stale(call->session);
    size_t deaf = tracer_count_deaf_threads(call->program->tracer);
    if (all->count > 0 && !running->has_mechanism && running->mechanism == PROBES_SAFE && deaf > 0)
        session_warn(
            call->session,
            "%zu of the threads block SIGURG, and do not stop at breakpoints while they do", deaf);
    running->has_mechanism |= all->count > 0;

    struct probe probes[BREAKPOINT_SLOTS];
    for (size_t i = 0; i < all->count; i++) {
        probes[i] = all->items[i].probe;
        TRY(compile(call, &all->items[i], &running->compiled[i]));
    }
    call->session->holds_process = false;
    return process_run_with_probes(call->program, probes, all->count, running->mechanism);
}

static struct error *emit_event(struct call *call, const char *name, const char *detail)
{
    struct timestamp time;
    timestamp_from_monotonic(monotonic_ns(), &time);
    struct cell cells[MOST_COLUMNS] = {cell_text(time.full), cell_text(time.clock),
                                       cell_text(name)};
    cells[table_find_column(&call->table, "value")] = cell_text(detail);
    return emit_row(call, cells);
}

static struct error *report_exit(struct call *call)
{
    AUTO_TEXT struct text ending = {0};
    text_format(&ending, "process %" PRIu64 " ", call->program->target->pid);
    live_append_ending(call->session, &ending);
    return emit_event(call, "exit", ending.data);
}

// A value that cannot be read is shown as such: one bad pointer should not end a log.
static struct error *append_logged(const struct expr_scope *scope, struct expr *expr,
                                   struct text *text, struct cell *number)
{
    AUTO_TEXT struct text buffer = {0};
    struct value value;
    struct display display = {0};
    AUTO_ERROR struct error *error = expr_evaluate(expr, scope, &value);
    if (!error)
        error = display_value(scope->program, value, DISPLAY_BRIEF, &buffer, &display);
    if (error && error->code != ERROR_FAULT)
        return TAKE(error);
    text_append(text, display.value.kind == CELL_TEXT ? display.value.text : "unknown");
    *number = display.number;
    return NULL;
}

static struct error *describe_values(const struct expr_scope *scope,
                                     const struct breakpoint *breakpoint,
                                     const struct compiled *compiled, struct text *values,
                                     struct cell *number)
{
    const struct probe *probe = &breakpoint->probe;
    if (probe->kind != PROBE_EXECUTE && breakpoint->logged_count == 0) {
        *number = cell_unsigned(0);
        TRY(target_read_unsigned(scope->program->target, probe->address, probe->size,
                                 &number->bits));
        text_format(values, "%s = %" PRIu64, breakpoint->location, number->bits);
    }
    for (size_t i = 0; i < breakpoint->logged_count; i++) {
        text_format(values, "%s%s = ", i > 0 ? ", " : "", breakpoint->logged[i]);
        TRY(append_logged(scope, compiled->logged[i], values, number));
    }
    *number = cell_if(breakpoint->logged_count <= 1, *number);
    return text_check(values);
}

static struct error *emit_hit(struct running *running, const struct trace_event *event,
                              const struct text *values, struct cell number)
{
    struct call *call = running->call;
    const struct breakpoint *breakpoint = &call->session->breakpoints.items[event->slot];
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
    return emit(call, cell_text(time.full), cell_text(time.clock), cell_text(name),
                cell_unsigned(breakpoint->id), cell_unsigned(event->thread.id), cell_address(pc),
                cell_text(place.data ? place.data : known), cell_text(values->data), number);
}

static struct error *run_commands(struct running *running, const char *commands)
{
    struct session *session = running->call->session;
    session->breakpoints.in_commands = true;
    session->breakpoints.go_on = false;
    struct error *error = script_run_text(session, commands);
    session->breakpoints.in_commands = false;
    // The commands may have closed the target.
    running->stopped =
        error || !session->breakpoints.go_on || session->program != running->call->program;
    return running->stopped || running->limits.rows_left == 0 ? error : set_running(running);
}

// Only the thread that hit is stopped while its condition and its log are worked out.
static struct error *handle_hit(struct running *running, const struct trace_event *event)
{
    struct call *call = running->call;
    struct breakpoint *breakpoint = &call->session->breakpoints.items[event->slot];
    const struct compiled *compiled = &running->compiled[event->slot];
    AUTO_ARENA struct arena scratch = {0};
    struct expr_scope scope = call_scope(call);
    scope.registers = &event->thread.registers;
    scope.arena = &scratch;
    program_invalidate(call->program);

    bool holds = true;
    struct value verdict;
    if (compiled->condition) {
        TRY(expr_evaluate(compiled->condition, &scope, &verdict));
        TRY(expr_is_true(&scope, verdict, &holds));
    }
    AUTO_TEXT struct text values = {0};
    struct cell number = {0};
    if (holds)
        TRY(describe_values(&scope, breakpoint, compiled, &values, &number));
    breakpoint->hits += holds;
    if (!holds || breakpoint->logs) {
        tracer_resume(call->program->tracer);
        if (holds && call_output_is_congested(call)) {
            live_let_go(call->session);
            partial_add(&call->partial, 0, 0,
                        "hits may have been missed while nothing read the output");
        }
        return holds ? emit_hit(running, event, &values, number) : NULL;
    }

    running->stopped = true;
    TRY(live_hold(call->session, event->thread.id));
    TRY(emit_hit(running, event, &values, number));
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
    if (tracer_is_tracing(tracer))
        return tracer_wait(tracer, running->limits.deadline_ns, event);
    usleep(UNTRACED_CHECK_MICROSECONDS);
    *event = (struct trace_event){.kind = tracer_has_ended(tracer, &status) ? TRACE_EXIT
                                                                            : TRACE_NOTHING};
    return NULL;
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
        if (event.kind == TRACE_HIT)
            TRY(handle_hit(running, &event));
        if (event.kind != TRACE_EXEC)
            continue;
        TRY(process_refresh(call->program));
        TRY(emit_event(call, "exec", call->program->target->command_line));
        call->session->breakpoints.image = 0;
        running->stopped = call->session->breakpoints.count > 0;
        breakpoints_drop_stale(call->session);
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
    if (session->breakpoints.in_commands) {
        session->breakpoints.go_on = true;
        call->table.column_count = 0;
        return NULL;
    }
    struct running running = {.call = call};
    TRY(limits_read(call, &running.limits));
    struct error *error = follow(&running);
    live_end_brief_pause(session);
    return error;
}

const struct command command_continue = {
    .name = "continue",
    .options = {LIMIT_OPTIONS("hits")},
    .summary = "Run until a breakpoint stops the process, it ends, or Ctrl-C",
    .help =
        "event is break, watch, log, exec or exit. At the prompt the process is paused afterwards.",
    .example = "continue --duration 0.1",
    .table =
        {
            COLUMNS(
                TIME_COLUMNS, {"event", CELL_TEXT, COLUMN_WIDTH(5)},
                {"id", CELL_UNSIGNED, COLUMN_OPTIONAL}, {"thread", CELL_UNSIGNED, COLUMN_OPTIONAL},
                {"address", CELL_ADDRESS, COLUMN_HIDDEN}, {"function", CELL_TEXT, COLUMN_OPTIONAL},
                {"value", CELL_TEXT, COLUMN_OPTIONAL}, {"number", CELL_INTEGER, COLUMN_HIDDEN}),
            .streams = true,
        },
    .pause = PAUSE_NEVER,
    .run = run_continue,
};

static bool is_wanted_stop(const struct probe_reading *reading, bool to_end, bool in_background)
{
    if (!to_end)
        return reading->kind == READING_BEGAN;
    return reading->kind == READING_ENDED && !(in_background && reading->background_still_going);
}

static struct error *await_reading(struct call *call, const struct collection_probes *probes,
                                   bool to_end, bool in_background)
{
    struct program *program = call->program;
    enum probe_mechanism mechanism;
    TRY(live_choose_mechanism(call->session, &mechanism));
    call->session->holds_process = false;
    for (bool armed = false;; armed = !live_obey_suspend(call->session)) {
        if (!armed)
            TRY(process_run_with_probes(program, probes->probes, probes->count, mechanism));
        TRY(progress_check(&call->session->progress));
        struct trace_event event;
        struct probe_reading reading = {0};
        TRY(tracer_wait(program->tracer, UINT64_MAX, &event));
        if (event.kind == TRACE_EXIT || event.kind == TRACE_EXEC)
            return event.kind == TRACE_EXIT
                       ? live_require(call->session, "gc")
                       : error_create(ERROR_NOT_FOUND, "the process called exec first");
        if (event.kind == TRACE_NOTHING)
            continue;
        TRY(program->runtime.read_probe(program->instance, &probes->probes[event.slot], &reading));
        if (is_wanted_stop(&reading, to_end, in_background))
            return live_hold(call->session, event.thread.id);
        tracer_resume(program->tracer);
    }
}

struct error *run_to_collection(struct call *call, bool to_end)
{
    struct program *program = call->program;
    struct collection_probes probes;
    struct collection current = {0};
    TRY(live_require(call->session, to_end ? "gc finish" : "gc next"));
    TRY(program_call(program, "collections", collection_probes,
                     to_end ? PROBES_TO_END : PROBES_TO_START, &probes));
    TRY(program_call(program, "collections", collection, &current));
    if (to_end && !current.in_progress.bits)
        return error_create(ERROR_USAGE,
                            "no collection is in progress; `gc next` runs to the start of one");
    bool in_background = false;
    for (size_t i = 0; i < current.detail_count; i++)
        in_background |=
            equal(current.details[i].name, "background") && current.details[i].cell.bits;
    struct error *error = await_reading(call, &probes, to_end, in_background);
    live_end_brief_pause(call->session);
    return error;
}
