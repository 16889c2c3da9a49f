// The command `gctrace` gives a line for each collection of a live process, and a summary.

#include <inttypes.h>

#include "core/trace/collections.h"
#include "core/trace/ptrace/stopped_thread.h"
#include "core/trace/trigger.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/gctrace_summary.h"
#include "repl/commands/live/open_ended.h"
#include "repl/pages/page.h"

struct trace_state {
    struct call *call;
    struct limits limits;
    struct collection_watch *watch;
    struct trace_summary summary;
    struct page page;
    struct running_names names;
    const char *generations[MOST_GENERATIONS];
    size_t generation_count;
};

static struct error *add_generation_columns(void *context, const struct generation *generation)
{
    struct trace_state *state = context;
    struct call *call = state->call;
    // A generation that is never collected has no figures.
    if (state->generation_count == MOST_GENERATIONS || generation->collections.kind == CELL_UNKNOWN)
        return NULL;
    state->generations[state->generation_count++] = generation->name;
    static const char *const moments[] = {"before", "after"};
    array_each (moment, moments) {
        const char *name =
            ALLOCATED(arena_format(&call->arena, "%s_%s", generation->name, *moment));
        TRY(call_add_column(call, (struct column){name, CELL_SIZE, COLUMN_PUBLIC | COLUMN_HIDDEN}));
    }
    return NULL;
}

static void describe_for_people(const struct trace_state *state,
                                const struct collection_record *record, struct text *why)
{
    if (record->explanation.kind == CELL_TEXT)
        text_append(why, record->explanation.text);
    if (record->exhausted.kind == CELL_TEXT) {
        text_format(why, " (%s had spent its ", record->exhausted.text);
        text_append_size(why, record->budget.bits);
        text_append_char(why, ')');
    }
    for (size_t i = 0; i < state->generation_count; i++) {
        if (record->before[i].bits == record->after[i].bits)
            continue;
        text_format(why, "%s%s ", why->length ? "; " : "", state->generations[i]);
        text_append_size(why, record->before[i].bits);
        text_append(why, " to ");
        text_append_size(why, record->after[i].bits);
    }
}

#define GCTRACE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                       \
    PUBLIC(index, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                  \
    PUBLIC(generation, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(reason, CELL_TEXT, COLUMN_WIDTH(23))                                                    \
    PUBLIC(kind, CELL_TEXT, COLUMN_WIDTH(10) | COLUMN_EXPENDABLE)                                  \
    PUBLIC(background, CELL_BOOL, COLUMN_HIDDEN)                                                   \
    PUBLIC(compacting, CELL_BOOL, COLUMN_HIDDEN)                                                   \
    PUBLIC(pause_us, CELL_INTEGER, 0)                                                              \
    PUBLIC(suspend_us, CELL_INTEGER, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                          \
    PUBLIC(before, CELL_SIZE, COLUMN_WIDTH(9))                                                     \
    PUBLIC(after, CELL_SIZE, COLUMN_WIDTH(9))                                                      \
    PUBLIC(exhausted, CELL_TEXT, COLUMN_HIDDEN)                                                    \
    PUBLIC(budget, CELL_SIZE, COLUMN_HIDDEN)                                                       \
    PUBLIC(memory_load, CELL_INTEGER, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                         \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_EXPENDABLE)                                               \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER | COLUMN_WIDTH(24))          \
    PUBLIC(explanation, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    FOR_PEOPLE(shown_why, "why", CELL_LINES, COLUMN_OPTIONAL)                                      \
    PUBLIC(stack, CELL_LINES, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)
DEFINE_ROW(gctrace_row, GCTRACE_COLUMNS);

static struct error *emit_described(struct trace_state *state,
                                    const struct observed_collection *collection,
                                    const struct trigger_description *trigger)
{
    const struct collection_record *record = &collection->record;
    struct timestamp time;
    AUTO_TEXT struct text why = {0};
    timestamp_from_monotonic(collection->time_ns, &time);
    describe_for_people(state, record, &why);
    struct gctrace_row row = {
        .time = cell_text(time.full),
        .shown_utc = cell_text(time.clock),
        .index = cell_if(!collection->is_other_pause, cell_unsigned(record->index)),
        .generation = record->generation,
        .reason = record->reason,
        .kind = cell_text(collection_kind(collection)),
        .background = record->background,
        .compacting = record->compacting,
        .pause_us = record->pause_us,
        .suspend_us = collection->suspend_us,
        .before = collection_total(record->total_before, record->before, state->generation_count),
        .after = collection_total(record->total_after, record->after, state->generation_count),
        .exhausted = record->exhausted,
        .budget = record->budget,
        .memory_load = record->memory_load,
        .thread = cell_if(collection->thread, cell_unsigned(collection->thread)),
        .function = cell_text(trigger->site),
        .explanation = record->explanation,
        .shown_why = cell_lines(why.data),
        .stack = cell_lines(trigger->stack.data),
        .thread_name = cell_text(
            running_thread_name(&state->names, state->call->program->target, collection->thread))};
    for (size_t i = 0; i < state->generation_count; i++) {
        row.added[2 * i] = record->before[i];
        row.added[2 * i + 1] = record->after[i];
    }
    struct error *error = emit_row(state->call, row.cells);
    if (call_option(state->call, "output") && (!error || error->code == ERROR_STOP))
        page_add_row(&state->page, &state->call->table, row.cells);
    return error;
}

static struct error *emit_and_count(struct trace_state *state,
                                    const struct observed_collection *collection)
{
    struct trigger_description trigger = {0};
    struct error *error = collection_find_trigger(
        state->call->program, call_option(state->call, "stacks"), collection, &trigger);
    if (!error)
        error = emit_described(state, collection, &trigger);
    text_deinit(&trigger.stack);
    // A stage that wants no more rows has still taken this one.
    if (error && error->code != ERROR_STOP)
        return error;
    AUTO_ERROR struct error *stop = error;
    TRY(trace_summary_add(&state->summary, collection, trigger.site));
    return TAKE(stop);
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
    if (call_option(call, "output"))
        TRY(page_check_path(call->session, call_option(call, "output")));
    page_begin_rows(&state->page, "timeline", "");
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
    page_end_rows(&state->page);
    page_add_partial(&state->page, &call->partial);
    if (call_option(call, "output"))
        TRY(page_write(&state->page, call->session, "Collections", call->program,
                       call_option(call, "output")));
    return trace_summary_emit(&state->summary, call, missed);
}

static void release_gctrace(struct call *call)
{
    struct trace_state *state = call->state;
    collection_watch_destroy(state->watch);
    trace_summary_deinit(&state->summary);
    page_deinit(&state->page);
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
    .finish = finish_gctrace,
    .release = release_gctrace,
};
