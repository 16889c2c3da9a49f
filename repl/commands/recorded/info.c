// On a recording, `info` also says when it was made, and which events it lacks.

#include "core/events/instants.h"
#include "core/events/trends.h"
#include "repl/commands/recorded/excerpt_options.h"
#include "repl/commands/target/info_row.h"

static struct error *emit_info(struct call *call, const struct excerpt *whole,
                               const struct point *threads, const char *lacks)
{
    const struct program *program = call->program;
    const struct recording_facts *facts = &whole->facts;
    struct runtime_description runtime;
    struct timestamp start;
    struct timestamp end;
    program_describe(program, &runtime);
    timestamp_from_epoch(facts->start_ns, &start);
    timestamp_from_epoch(facts->end_ns, &end);
    TRY(call_add_column(call, (struct column){"start_time", CELL_TEXT, COLUMN_PUBLIC}));
    TRY(call_add_column(call, (struct column){"end_time", CELL_TEXT, COLUMN_PUBLIC}));
    TRY(call_add_column(call, (struct column){"seconds", CELL_REAL, COLUMN_PUBLIC}));
    uint64_t whole_ms = excerpt_length(whole) / NS_PER_MS;
    return emit(
        call, info_row, .runtime = cell_text(program->runtime.name),
        .version = cell_text(runtime.version), .collector = cell_text(runtime.collector),
        .executable = cell_text(facts->executable),
        .pid = cell_if(facts->pid, cell_unsigned(facts->pid)),
        .command_line = cell_text(facts->command_line),
        .architecture = cell_text(facts->architecture), .system = cell_text(facts->system),
        .system_version = cell_text(facts->system_version),
        .thread_count = threads ? cell_count(amount_as_whole(threads->value)) : cell_unknown(),
        .format = cell_text(program->target->format), .core = cell_text(program->target->path),
        .lacks = cell_lines(lacks),
        .added = {cell_text(start.full), cell_text(end.full), cell_real((double)whole_ms / 1000)});
}

static struct error *run(struct call *call)
{
    CLEANUP(trend_set_deinit) struct trend_set counters = {0};
    AUTO_TEXT struct text lacks = {0};
    struct partial losses = {0};
    struct excerpt whole;
    TRY(excerpt_init(&whole, call->program, &losses));
    TRY(trend_set_read(&counters, &whole));
    if (is_partial(&losses))
        text_format(&lacks, "%s\n", losses.cause);
    TRY(excerpt_list_lacks(&whole, &lacks));
    const struct trend *threads = trend_named(&counters, RECORDED_THREADS);
    return emit_info(call, &whole, trend_latest(threads, UINT64_MAX, UINT64_MAX), lacks.data);
}

const struct recorded_form recorded_info = {.run = run};
