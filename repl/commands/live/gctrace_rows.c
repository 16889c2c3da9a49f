#include "repl/commands/live/gctrace_rows.h"

#include "core/trace/trigger.h"
#include "repl/language/arguments.h"

struct error *collection_rows_init(struct collection_rows *rows, struct call *call)
{
    rows->call = call;
    if (call_option(call, "output"))
        TRY(page_check_path(call->session, call_option(call, "output")));
    page_begin_rows(&rows->page, "timeline", "");
    return NULL;
}

void collection_rows_deinit(struct collection_rows *rows)
{
    trace_summary_deinit(&rows->summary);
    page_deinit(&rows->page);
}

struct error *collection_rows_add_generation(struct collection_rows *rows, const char *name)
{
    struct call *call = rows->call;
    if (rows->generation_count == MOST_GENERATIONS)
        return NULL;
    rows->generations[rows->generation_count++] = name;
    static const char *const moments[] = {"before", "after"};
    array_each (moment, moments) {
        const char *title = ALLOCATED(arena_format(&call->arena, "%s_%s", name, *moment));
        TRY(call_add_column(call,
                            (struct column){title, CELL_SIZE, COLUMN_PUBLIC | COLUMN_HIDDEN}));
    }
    return NULL;
}

static void describe_for_people(const struct collection_rows *rows,
                                const struct collection_record *record, struct text *why)
{
    if (record->explanation.kind == CELL_TEXT)
        text_append(why, record->explanation.text);
    if (record->exhausted.kind == CELL_TEXT) {
        text_format(why, " (%s had spent its ", record->exhausted.text);
        text_append_size(why, record->budget.bits);
        text_append_char(why, ')');
    }
    for (size_t i = 0; i < rows->generation_count; i++) {
        if (record->before[i].bits == record->after[i].bits)
            continue;
        text_format(why, "%s%s ", why->length ? "; " : "", rows->generations[i]);
        text_append_size(why, record->before[i].bits);
        text_append(why, " to ");
        text_append_size(why, record->after[i].bits);
    }
}

struct error *collection_rows_emit(struct collection_rows *rows,
                                   const struct observed_collection *collection,
                                   const struct timestamp *time, struct collection_origin origin)
{
    const struct collection_record *record = &collection->record;
    AUTO_TEXT struct text why = {0};
    describe_for_people(rows, record, &why);
    struct gctrace_row row = {
        .time = cell_text(time->full),
        .shown_utc = cell_text(time->clock),
        .index = cell_if(!collection->is_other_pause, cell_unsigned(record->index)),
        .generation = record->generation,
        .reason = record->reason,
        .kind = cell_text(collection_kind(collection)),
        .background = record->background,
        .compacting = record->compacting,
        .pause_us = record->pause_us,
        .suspend_us = collection->suspend_us,
        .before = collection_total(record->total_before, record->before, rows->generation_count),
        .after = collection_total(record->total_after, record->after, rows->generation_count),
        .exhausted = record->exhausted,
        .budget = record->budget,
        .memory_load = record->memory_load,
        .thread = cell_if(collection->thread, cell_unsigned(collection->thread)),
        .function = cell_text(origin.function),
        .explanation = record->explanation,
        .shown_why = cell_lines(why.data),
        .stack = cell_lines(origin.stack),
        .thread_name = cell_text(origin.thread_name)};
    for (size_t i = 0; i < rows->generation_count; i++) {
        row.added[2 * i] = record->before[i];
        row.added[2 * i + 1] = record->after[i];
    }
    AUTO_ERROR struct error *error = emit_row(rows->call, row.cells);
    // A stage that wants no more rows has still taken this one.
    if (error && error->code != ERROR_STOP)
        return TAKE(error);
    if (call_option(rows->call, "output"))
        page_add_row(&rows->page, &rows->call->table, row.cells);
    TRY(trace_summary_add(&rows->summary, collection, origin.function));
    return TAKE(error);
}

struct error *collection_rows_finish(struct collection_rows *rows, struct cell missed)
{
    struct call *call = rows->call;
    page_end_rows(&rows->page);
    page_add_partial(&rows->page, &call->partial);
    if (call_option(call, "output"))
        TRY(page_write(&rows->page, call->session, "Collections", call->program,
                       call_option(call, "output")));
    return trace_summary_emit(&rows->summary, call, missed);
}
