// On a recording, `gctrace` lists the collections that the runtime recorded, in the order of time.

#include "core/events/stops.h"
#include "repl/commands/live/gctrace_rows.h"
#include "repl/commands/recorded/excerpt_options.h"

static struct error *emit_stop(struct collection_rows *rows, const struct stop *stop)
{
    struct observed_collection observed = {
        .is_other_pause = !stop->is_for_collection,
        .suspend_us = cell_if(stop->stopping_ns, cell_unsigned(stop->stopping_ns / NS_PER_US)),
        .thread = stop->thread.id};
    if (stop->is_for_collection) {
        observed.record = *stop->collection;
    } else {
        observed.record.reason = cell_text(stop->reason);
        observed.record.pause_us = cell_unsigned((stop->end_ns - stop->time_ns) / NS_PER_US);
    }
    struct timestamp time;
    timestamp_from_epoch(stop->time_ns, &time);
    return collection_rows_emit(
        rows, &observed, &time,
        (struct collection_origin){stop->thread.name, stop->function, stop->stack});
}

static struct error *emit_stops(struct collection_rows *rows, const struct stop_log *log,
                                uint64_t most)
{
    AUTO_VECTOR stop_list stops = {0};
    vector_each (collection, &log->collections)
        TRY(vector_push(&stops, *collection));
    vector_each (pause, &log->pauses) {
        if (!pause->is_for_collection && call_option(rows->call, "safepoints"))
            TRY(vector_push(&stops, *pause));
    }
    vector_sort_by_key(&stops);
    for (size_t i = 0; i < min_u64(stops.count, most); i++)
        TRY(emit_stop(rows, &stops.items[i]));
    return NULL;
}

static struct error *require_events(struct call *call, const struct excerpt *excerpt)
{
    struct observation_coverage coverage;
    TRY(excerpt_require(excerpt, OBSERVED_COLLECTION, &coverage));
    text_append_coverage(&call->note, OBSERVED_COLLECTION, &coverage);
    if (call_option(call, "safepoints")) {
        TRY(excerpt_require(excerpt, OBSERVED_PAUSE, &coverage));
        text_append_coverage(&call->note, OBSERVED_PAUSE, &coverage);
    }
    return NULL;
}

static struct error *run(struct call *call)
{
    CLEANUP(stop_log_deinit) struct stop_log log = {0};
    CLEANUP(collection_rows_deinit) struct collection_rows rows = {0};
    struct excerpt excerpt;
    uint64_t most = UINT64_MAX;
    TRY(call_option_number(call, "count", &most));
    TRY(call_excerpt(call, &excerpt));
    TRY(collection_rows_init(&rows, call));
    TRY(require_events(call, &excerpt));
    TRY(stop_log_read(&log, &excerpt, call_option(call, "stacks")));
    for (size_t i = 0; i < log.generation_count; i++)
        TRY(collection_rows_add_generation(&rows, excerpt.facts.generations[i]));
    TRY(error_ignore(emit_stops(&rows, &log, most), ERROR_STOP));
    return collection_rows_finish(&rows, cell_if(!is_partial(&call->partial), cell_count(0)));
}

const struct recorded_form recorded_gctrace = {
    .shared_options = {"count", "stacks", "safepoints", "output"},
    .own_options = {"from", "to"},
    .run = run,
};
