// On a recording, `counters` gives a row for each interval of it, whose time is the interval's end.

#include <ctype.h>
#include <math.h>

#include "core/events/intervals.h"
#include "repl/commands/live/counters_row.h"
#include "repl/commands/recorded/excerpt_options.h"

enum {
    MOST_INTERVALS = 10 * 1000 * 1000
};

// These are the runtime's own counters, in the order of their columns.
struct own_counters {
    const struct series *all[MOST_COLUMNS];
    size_t count;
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

static struct error *add_own_columns(struct call *call, const struct series_set *counters,
                                     struct own_counters *own)
{
    size_t left_out = 0;
    vector_each (series, &counters->all) {
        if (is_common((*series)->name))
            continue;
        char *name = ALLOCATED(arena_string(&call->arena, (*series)->name));
        for (char *at = name; *at; at++)
            *at = isalnum((unsigned char)*at) ? *at : '_';
        if (call->table.column_count == MOST_COLUMNS || string_equal(name, "table") ||
            table_find_column(&call->table, name) >= 0) {
            left_out++;
            continue;
        }
        own->all[own->count++] = *series;
        TRY(call_add_column(call,
                            (struct column){name, CELL_REAL, COLUMN_OPTIONAL | COLUMN_EXPENDABLE}));
    }
    if (left_out > 0) {
        text_format(&call->note, "%s%zu more counters have no column; `events` has them all.",
                    call->note.length ? " " : "", left_out);
        call->note_warns = true;
    }
    return NULL;
}

static struct error *add_columns(struct call *call, const struct excerpt *excerpt,
                                 const struct intervals *intervals, struct own_counters *own)
{
    const unsigned flags = COLUMN_PUBLIC | COLUMN_OPTIONAL | COLUMN_EXPENDABLE;
    TRY(call_add_column(call, (struct column){"exception_rate", CELL_REAL, flags}));
    for (size_t i = 0; i < intervals->stops.generation_count; i++) {
        const char *name =
            ALLOCATED(arena_format(&call->arena, "%s_size", excerpt->facts.generations[i]));
        TRY(call_add_column(call, (struct column){name, CELL_SIZE, flags}));
    }
    return add_own_columns(call, &intervals->counters, own);
}

static struct error *emit_interval(struct call *call, const struct intervals *intervals,
                                   const struct own_counters *own, size_t slice)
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
    for (size_t i = 0; i < own->count; i++) {
        double value = intervals_value(intervals, own->all[i], slice);
        *added++ = cell_if(!isnan(value), cell_real(value));
    }
    return emit_row(call, row.cells);
}

static struct error *run(struct call *call)
{
    CLEANUP(intervals_deinit) struct intervals intervals = {0};
    struct excerpt excerpt;
    struct observation_coverage coverage;
    struct own_counters own = {0};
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
    if (intervals.sampled_bytes)
        text_format(&call->note, "%sallocation_rate is estimated from samples.",
                    call->note.length ? " " : "");
    call->table.style = STYLE_COLUMNS;
    call->table.streams = false;
    TRY(add_columns(call, &excerpt, &intervals, &own));
    for (size_t i = 0; i < min_u64(intervals.slices.count, most); i++)
        TRY(emit_interval(call, &intervals, &own, i));
    return NULL;
}

const struct recorded_form recorded_counters = {
    .shared_options = {"count", "interval"},
    .own_options = {"from", "to"},
    .run = run,
};
