// The command `counters` samples a live process's figures without pausing it.

#include "core/trace/counters.h"
#include "core/base/percent.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/counters_row.h"

static struct error *add_runtime_columns(struct call *call, const struct sample *sample)
{
    for (size_t i = 0; i < sample->generation_count; i++) {
        const struct generation_sample *generation = &sample->generations[i];
        const char *name = ALLOCATED(arena_format(&call->arena, "%s_size", generation->name));
        TRY(call_add_column(call,
                            (struct column){name, CELL_SIZE, COLUMN_PUBLIC | COLUMN_WIDTH(9)}));
        if (generation->collections.kind == CELL_UNKNOWN)
            continue;
        name = ALLOCATED(arena_format(&call->arena, "%s_collections", generation->name));
        TRY(call_add_column(call, (struct column){name, CELL_COUNT, COLUMN_PUBLIC}));
    }
    for (size_t i = 0; i < sample->meter.detail_count; i++) {
        const struct named_cell *detail = &sample->meter.details[i];
        TRY(call_add_column(call, (struct column){detail->name, detail->cell.kind, COLUMN_PUBLIC}));
    }
    return NULL;
}

static bool has_risen(struct cell before, struct cell after)
{
    return before.kind != CELL_UNKNOWN && after.kind != CELL_UNKNOWN && after.bits >= before.bits;
}

static struct error *emit_sample(struct call *call, const struct sample *first,
                                 const struct sample *before, const struct sample *after)
{
    uint64_t span = after->time_ns - before->time_ns;
    const struct meter *then = &before->meter;
    const struct meter *now = &after->meter;
    double allocated = (double)(now->allocated.bits - then->allocated.bits);
    // The runtime adds a pause to its total when the pause ends, which may be in a later sample.
    uint64_t paused = min_u64((now->paused_us.bits - then->paused_us.bits) * NS_PER_US, span);
    struct timestamp time;
    timestamp_from_monotonic(after->time_ns, &time);
    struct counters_row row = {
        .time = cell_text(time.full),
        .shown_utc = cell_text(time.clock),
        .heap_size = after->heap,
        .committed = after->committed,
        .resident = cell_size(after->usage.resident),
        .allocation_rate = has_risen(then->allocated, now->allocated)
                               ? cell_size((uint64_t)(allocated * NS_PER_SECOND / (double)span))
                               : cell_unknown(),
        .gc_percent = cell_if(has_risen(then->paused_us, now->paused_us),
                              cell_real(percent_of_whole(paused, span))),
        .cpu_percent =
            cell_real(percent_of_whole(after->usage.cpu_ns - before->usage.cpu_ns, span)),
        .thread_count = cell_count(after->usage.threads)};
    struct cell *added = row.added;
    for (size_t i = 0; i < first->generation_count; i++) {
        *added++ = after->generations[i].size;
        if (first->generations[i].collections.kind != CELL_UNKNOWN)
            *added++ = after->generations[i].collections;
    }
    for (size_t i = 0; i < first->meter.detail_count; i++)
        *added++ = now->details[i].cell;
    return emit_row(call, row.cells);
}

static struct error *run_counters(struct call *call)
{
    struct session *session = call->session;
    uint64_t interval = NS_PER_SECOND;
    struct limits limits;
    TRY(live_require(session, call->command->name));
    TRY(call_option_seconds(call, "interval", &interval));
    TRY(limits_read(call, &limits));
    live_let_go(session);
    TRY(process_refresh(call->program));

    struct sample first;
    TRY(sample_take(call->program, &first));
    TRY(add_runtime_columns(call, &first));
    for (struct sample before = first; limits_wait(call, &limits, before.time_ns + interval);) {
        struct sample after;
        struct error *error = sample_take(call->program, &after);
        if (error && string_equal(live_state(session), "ended")) {
            session_warn(session, "the process has ended");
            return error_keep_fatal(error);
        }
        // A Ctrl-C that comes during a sample ends the command as one during the wait does.
        TRY(error_ignore(error ? error : emit_sample(call, &first, &before, &after),
                         ERROR_INTERRUPTED));
        limits.rows_left--;
        before = after;
    }
    return NULL;
}

const struct command command_counters = {
    .name = "counters",
    .options = {LIMIT_OPTIONS("samples"),
                SPAN_OPTIONS,
                {"interval", "S", "seconds between samples (1)", OPERAND_WORD}},
    .summary = "Heap, allocation, collections, memory and CPU, without pausing the process",
    .help = "On a terminal it is a view that refreshes, with a trend for each figure. "
            "allocation_rate is in bytes a second, and cpu_percent is of one processor. Each "
            "generation's size and its collections so far follow as further columns, such as "
            "gen0_size and gen0_collections; on a JVM, so do the figures of jstat.",
    .example = "counters --count 2 --interval 0.1",
    .table =
        {
            COLUMNS(COUNTERS_COLUMNS),
            .style = STYLE_DASHBOARD,
            .streams = true,
        },
    .pause = PAUSE_NEVER,
    .run = run_counters,
    .on_recording = &recorded_counters,
};
