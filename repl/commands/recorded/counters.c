// On a recording, `counters` gives a row for each interval of it, whose time is the interval's end.

#include <math.h>

#include "core/events/intervals.h"
#include "repl/commands/live/counters_row.h"
#include "repl/commands/live/metric_rows.h"
#include "repl/commands/recorded/excerpt_options.h"

enum {
    MOST_INTERVALS = 10 * 1000 * 1000
};

static bool is_common(const char *name)
{
    static const char *const names[] = {RECORDED_CPU,        RECORDED_HEAP,    RECORDED_ALLOCATED,
                                        RECORDED_EXCEPTIONS, RECORDED_THREADS, RECORDED_RESIDENT,
                                        RECORDED_COMMITTED};
    array_each (common, names) {
        if (string_equal(*common, name))
            return true;
    }
    return false;
}

static struct error *emit_own(struct call *call, const struct intervals *intervals, size_t slice)
{
    struct timestamp time;
    timestamp_from_epoch(slice_start(intervals->slices, slice + 1), &time);
    vector_each (trend, &intervals->counters.all) {
        double value = intervals_value(intervals, *trend, slice);
        if (!isnan(value) && !is_common((*trend)->name))
            TRY(metric_rows_emit_recorded(call, &time, (*trend)->name, value));
    }
    return NULL;
}

static struct error *add_columns(struct call *call, const struct excerpt *excerpt,
                                 const struct intervals *intervals)
{
    const unsigned flags = COLUMN_PUBLIC | COLUMN_OPTIONAL | COLUMN_EXPENDABLE;
    TRY(call_add_column(call, (struct column){"exception_rate", CELL_REAL, flags}));
    for (size_t i = 0; i < intervals->stops.generation_count; i++) {
        const char *name =
            ALLOCATED(arena_format(&call->arena, "%s_size", excerpt->facts.generations[i]));
        TRY(call_add_column(call, (struct column){name, CELL_SIZE, flags}));
    }
    if (intervals->sampled_bytes)
        text_format(
            &call->note,
            "%sWhere the recording has no total, allocation_rate is estimated from samples.",
            call->note.length ? " " : "");
    return NULL;
}

static struct error *emit_interval(struct call *call, const struct intervals *intervals,
                                   size_t slice)
{
    struct interval_figures figures = intervals_figures(intervals, slice);
    struct timestamp time;
    timestamp_from_epoch(slice_start(intervals->slices, slice + 1), &time);
    struct counters_row row = {.time = cell_text(time.full),
                               .shown_utc = cell_text(time.clock),
                               .heap_size = figures.heap_size,
                               .committed = figures.committed,
                               .resident = figures.resident,
                               .allocation_rate = figures.allocation_rate,
                               .gc_percent = figures.gc_percent,
                               .cpu_percent = figures.cpu_percent,
                               .thread_count = figures.thread_count};
    struct cell *added = row.added;
    *added++ = figures.exception_rate;
    for (size_t i = 0; i < intervals->stops.generation_count; i++)
        *added++ = figures.collection ? figures.collection->collection->after[i] : cell_unknown();
    return emit_row(call, row.cells);
}

static struct error *run(struct call *call)
{
    CLEANUP(intervals_deinit) struct intervals intervals = {0};
    struct excerpt excerpt;
    struct observation_coverage coverage;
    bool wants_own = call_option(call, "runtime");
    uint64_t interval_ns = NS_PER_SECOND;
    uint64_t most = UINT64_MAX;
    TRY(call_option_seconds(call, "interval", &interval_ns));
    TRY(call_option_number(call, "count", &most));
    TRY(call_excerpt(call, &excerpt));
    TRY(excerpt_require(&excerpt, OBSERVED_COUNTER, &coverage));
    intervals.slices = slices_of_width(&excerpt, interval_ns);
    if (intervals.slices.count > MOST_INTERVALS)
        return error_create(ERROR_USAGE, "that would be over %d rows; choose a longer --interval",
                            MOST_INTERVALS);
    TRY(intervals_read(&intervals, &excerpt));
    text_append_coverage(&call->note, OBSERVED_COUNTER, &coverage);
    call->table.style = STYLE_COLUMNS;
    call->table.streams = false;
    if (wants_own) {
        metric_rows_begin(call);
        call->table.if_empty = "The recording has none of the runtime's own counters there.";
    } else {
        TRY(add_columns(call, &excerpt, &intervals));
    }
    for (size_t i = 0; i < min_u64(intervals.slices.count, most); i++)
        TRY(wants_own ? emit_own(call, &intervals, i) : emit_interval(call, &intervals, i));
    return NULL;
}

const struct recorded_form recorded_counters = {
    .shared_options = {"count", "interval", "runtime"},
    .own_options = {"from", "to"},
    .run = run,
};
