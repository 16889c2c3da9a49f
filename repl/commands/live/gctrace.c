// The command `gctrace` gives a line for each collection of a live process, and a summary.

#include <inttypes.h>

#include "core/trace/collections.h"
#include "core/trace/ptrace/stopped_thread.h"
#include "core/trace/trigger.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/gctrace_rows.h"

struct trace_state {
    struct call *call;
    struct limits limits;
    struct collection_watch *watch;
    struct collection_rows rows;
    struct running_names names;
};

static struct error *add_generation_columns(void *context, const struct generation *generation)
{
    struct trace_state *state = context;
    // A generation that is never collected has no figures.
    return generation->collections.kind == CELL_UNKNOWN
               ? NULL
               : collection_rows_add_generation(&state->rows, generation->name);
}

static struct error *emit_and_count(struct trace_state *state,
                                    const struct observed_collection *collection)
{
    struct program *program = state->call->program;
    struct trigger_description trigger = {0};
    struct timestamp time;
    timestamp_from_monotonic(collection->time_ns, &time);
    struct error *error =
        collection_find_trigger(program, call_option(state->call, "stacks"), collection, &trigger);
    if (!error)
        error = collection_rows_emit(
            &state->rows, collection, &time,
            (struct collection_origin){
                running_thread_name(&state->names, program->target, collection->thread),
                trigger.site, trigger.stack.data});
    text_deinit(&trigger.stack);
    return error;
}

static struct error *emit_collection(void *context, const struct observed_collection *collection)
{
    struct trace_state *state = context;
    if (state->limits.rows_left == 0 ||
        (collection->is_other_pause && !call_option(state->call, "safepoints")))
        return NULL;
    state->limits.rows_left--;
    if (call_output_is_congested(state->call))
        collection_watch_suspend(state->watch);
    struct error *error = emit_and_count(state, collection);
    if (!error || error->code != ERROR_INTERRUPTED)
        return error;
    // Ctrl-C ends the trace, but must not cost it a collection that has already ended.
    error_destroy(error);
    live_take_interrupt(state->call->session);
    state->limits.deadline_ns = 0;
    return emit_and_count(state, collection);
}

static struct error *begin_watch(struct call *call)
{
    struct trace_state *state = call->state;
    enum probe_mechanism mechanism = PROBES_SAFE;
    bool polls = call_option(call, "poll");
    AUTO_ERROR struct error *refusal =
        polls ? NULL : live_choose_mechanism(call->session, &mechanism);
    if (refusal)
        session_warn(call->session, "polling, which may miss collections and sees no threads: %s",
                     refusal->message);
    polls |= refusal != NULL;
    if (!polls)
        TRY(collection_prepare_triggers(call->program, call_option(call, "stacks")));
    live_end_user_pause(call->session);
    TRY(collection_watch_create(call->program, polls ? NULL : &mechanism, emit_collection, state,
                                &state->watch));
    size_t masked = collection_watch_masked_threads(state->watch);
    if (masked > 0 && masked == call->program->target->threads.count) {
        session_warn(call->session, "polling, which may miss collections and sees no threads: "
                                    "every thread blocks SIGURG, and so passes breakpoints unseen");
        polls = true;
        collection_watch_destroy(TAKE(state->watch));
        TRY(collection_watch_create(call->program, NULL, emit_collection, state, &state->watch));
    } else if (masked > 0) {
        session_warn(call->session,
                     "%zu of the threads block SIGURG, and collections that they run are missed "
                     "while they do; --poll sees those",
                     masked);
    }
    if (polls && call_option(call, "safepoints"))
        partial_add(&call->partial, 0, 0, "polling sees no pauses but those of collections");
    return trace_summary_announce(call, polls                      ? "polling"
                                        : mechanism == PROBES_SAFE ? "breakpoints"
                                                                   : "unsafe breakpoints");
}

static struct error *run_gctrace(struct call *call)
{
    struct trace_state *state = call->state;
    state->call = call;
    TRY(live_require(call->session, call->command->name));
    TRY(limits_read(call, &state->limits));
    TRY(collection_rows_init(&state->rows, call));
    live_end_brief_pause(call->session);
    if (!call->session->control.holds_process)
        TRY(process_refresh(call->program));
    TRY(program_call(call->program, "collections", collector.generations, add_generation_columns,
                     state));
    TRY(begin_watch(call));
    // The limits were only checked above: the duration counts from here.
    TRY(limits_read(call, &state->limits));

    bool ended = false;
    while (!ended && !limits_reached(call, &state->limits)) {
        if (call->session->control.suspend_requested)
            collection_watch_suspend(state->watch);
        live_obey_suspend(call->session);
        struct error *error =
            collection_watch_step(state->watch, state->limits.deadline_ns, &ended);
        TRY(error_ignore(error, ERROR_INTERRUPTED));
    }
    if (!ended) {
        TRY(collection_watch_finish(state->watch));
    } else {
        AUTO_TEXT struct text ending = {0};
        if (string_equal(live_state(call->session), "ended"))
            live_append_ending(call->session, &ending);
        session_warn(call->session, "process %" PRIu64 " %s", call->program->target->pid,
                     ending.length ? ending.data : "called exec");
    }
    return NULL;
}

static struct error *finish_gctrace(struct call *call)
{
    struct trace_state *state = call->state;
    uint64_t missed = collection_watch_missed(state->watch);
    collection_watch_destroy(TAKE(state->watch));
    if (missed > 0)
        partial_add(&call->partial, 0, 0, "%" PRIu64 " collections were missed", missed);
    return collection_rows_finish(&state->rows, cell_count(missed));
}

static void release_gctrace(struct call *call)
{
    struct trace_state *state = call->state;
    collection_watch_destroy(state->watch);
    collection_rows_deinit(&state->rows);
    running_names_deinit(&state->names);
}

const struct command command_gctrace = {
    .name = "gctrace",
    .options =
        {
            LIMIT_OPTIONS("collections"),
            {"stacks", NULL, "with the managed stack that triggered each", OPERAND_NONE},
            {"safepoints", NULL, "also the pauses that are not collections", OPERAND_NONE},
            {"output", "FILE", "at the end, also draw a timeline as HTML", OPERAND_FILE},
            {"poll", NULL, "never stop the process: read its own records instead", OPERAND_NONE},
            SPAN_OPTIONS,
        },
    .summary = "A line for each collection, as it ends, and why it ran; Ctrl-C gives a summary",
    .help = "pause_us runs from the request to suspend threads until they resume, and suspend_us "
            "is the part of that before the collector began. before and after are the heap's "
            "sizes; each generation's follow as further columns, such as gen0_before. exhausted is "
            "the generation whose budget ran out. The table gctrace.start says when tracing has "
            "begun, and gctrace.summary has counts and pause percentiles by reason, generation and "
            "triggering function.",
    .example = "gctrace --duration 0.1 --stacks",
    .table =
        {
            COLUMNS(GCTRACE_COLUMNS),
            .streams = true,
        },
    .pause = PAUSE_NEVER,
    .state_size = sizeof(struct trace_state),
    .run = run_gctrace,
    .on_recording = &recorded_gctrace,
    .finish = finish_gctrace,
    .release = release_gctrace,
};
