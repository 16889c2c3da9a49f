// The command `counters` samples a live process's figures without pausing it, and exports them.

#include "core/trace/counters.h"
#include "core/base/percent.h"
#include "core/metrics/monitor.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/counters_row.h"
#include "repl/commands/live/metric_rows.h"
#include "repl/language/arguments.h"
#include "repl/render/renderer.h"

#define RUNTIME_LOOK_NS (20 * NS_PER_MS)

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

static struct error *emit_sample(struct call *call, const struct sample *before,
                                 const struct sample *after)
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
    for (size_t i = ARRAY_SIZE(COLUMN_ARRAY(COUNTERS_COLUMNS)); i < call->table.column_count; i++)
        row.cells[i] = sample_figure(after, call->table.columns[i].name);
    return emit_row(call, row.cells);
}

#define LISTEN_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(url, CELL_TEXT, 0)

static const struct table listen_table = {
    .name = "counters.listen", COLUMNS(LISTEN_COLUMNS), .style = STYLE_RECORD};

static struct error *emit_endpoint(struct call *call, const struct http_server *server)
{
    struct output *output = call_secondary_output(call);
    if (!server || !output)
        return NULL;
    struct cell url = cell_text(
        ALLOCATED(arena_format(&call->arena, "%s" ENDPOINT_PATH, http_server_url(server))));
    TRY(render_single(output, &listen_table, &url));
    return output_flush(output);
}

struct watch {
    struct call *call;
    struct monitor monitor;
    bool exports;
    bool awaits_restart;
    struct sample before; // Its time is 0 if the process has not been sampled.
    bool has_warned_of_partial;
};

// An exporter runs for long, so its troubles cannot wait for the end of the command.
static void warn_of_troubles(struct watch *watch, const struct metrics_view *view)
{
    AUTO_TEXT struct text trouble = {0};
    if (watch->monitor.pusher)
        pusher_take_trouble(watch->monitor.pusher, &trouble);
    if (trouble.length)
        session_warn(watch->call->session, "%s", trouble.data);
    if (watch->exports && is_partial(&view->partial) && !watch->has_warned_of_partial)
        session_warn(watch->call->session, "%s", view->partial.cause);
    watch->has_warned_of_partial |= is_partial(&view->partial);
}

// The sample is NULL if there is no process.
static struct error *take_sample(struct watch *watch, const struct sample *sample, bool is_shown)
{
    struct call *call = watch->call;
    CLEANUP(metrics_view_deinit) struct metrics_view view = {0};
    struct sample before = watch->before;
    watch->before = sample ? *sample : (struct sample){0};
    if (watch->exports || watch->monitor.options.sources)
        TRY(monitor_update(&watch->monitor, call->program, sample, &view));
    warn_of_troubles(watch, &view);
    if (!is_shown || !sample || !before.time_ns)
        return NULL;
    return watch->monitor.options.sources ? metric_rows_emit(call, &view, sample->time_ns)
                                          : emit_sample(call, &before, sample);
}

static struct error *see_end(struct watch *watch)
{
    struct session *session = watch->call->session;
    watch->awaits_restart = watch->exports && session->control.process_name;
    session_warn(session, "the process has ended%s",
                 watch->awaits_restart ? "; waiting for another of its name"
                 : watch->exports      ? "; give its name to follow restarts"
                                       : "");
    if (watch->exports)
        TRY(monitor_end_process(&watch->monitor));
    TRY(watch->exports ? take_sample(watch, NULL, false) : NULL);
    return watch->awaits_restart ? NULL : error_stop();
}

static struct error *take_turn(struct watch *watch, bool is_shown)
{
    struct call *call = watch->call;
    struct sample sample;
    if (watch->awaits_restart) {
        bool has_restarted;
        TRY(call_follow_restart(call, &has_restarted));
        if (!has_restarted)
            return take_sample(watch, NULL, false);
        watch->awaits_restart = false;
        TRY(monitor_begin_process(&watch->monitor, call->program));
    }
    // A process that has just begun may have yet to load its runtime.
    if (watch->exports && watch->before.meter.collections.kind == CELL_UNKNOWN)
        TRY(error_keep_fatal(process_refresh(call->program)));
    struct error *error = sample_take(call->program, &sample);
    if (!call_process_has_ended(call))
        return error ?: take_sample(watch, &sample, is_shown);
    TRY(error_keep_fatal(error));
    return see_end(watch);
}

// An EventSource that does not exist is not refused by the runtime, and may yet be made.
static struct error *warn_of_silent_sources(struct watch *watch)
{
    struct monitor *monitor = &watch->monitor;
    CLEANUP(metrics_view_deinit) struct metrics_view view = {0};
    char *names = ALLOCATED(arena_string(&watch->call->arena, monitor->options.sources ?: ""));
    TRY(metrics_view_init(&view, &monitor->metrics, &monitor->resource));
    for (const char *name; (name = strsep(&names, ","));) {
        name += strspn(name, " ");
        bool is_heard = !*name;
        vector_each (series, &view.series)
            is_heard |= string_equal(series->latest.source, name);
        if (!is_heard)
            session_warn(watch->call->session, "no source called %s has reported so far", name);
    }
    return NULL;
}

static struct error *follow(struct watch *watch, struct limits *limits)
{
    struct call *call = watch->call;
    uint64_t interval_ns = watch->monitor.options.interval_ns;
    uint64_t due_ns = watch->before.time_ns + interval_ns;
    while (monitor_awaits_runtime(&watch->monitor)) {
        if (!limits_wait(call, limits, monotonic_ns() + RUNTIME_LOOK_NS))
            return NULL;
    }
    TRY(warn_of_silent_sources(watch));
    while (limits_wait(call, limits, due_ns)) {
        bool had_sample = watch->before.time_ns != 0;
        // A Ctrl-C that comes during a sample ends the command as one during the wait does.
        TRY(error_ignore(take_turn(watch, true), ERROR_INTERRUPTED));
        limits->rows_left -= had_sample && watch->before.time_ns;
        due_ns = watch->before.time_ns ? watch->before.time_ns + interval_ns
                                       : monotonic_ns() + min_u64(interval_ns, NS_PER_SECOND);
    }
    return NULL;
}

static struct error *read_options(const struct call *call, struct monitor_options *options)
{
    const char *sources = call_option(call, "sources");
    *options = (struct monitor_options){
        .listen = call_option(call, "listen"),
        .otlp = call_option(call, "otlp"),
        .sources = call_option(call, "runtime") ? sources ?: "" : NULL,
        .interval_ns = NS_PER_SECOND,
    };
    if (sources && !options->sources)
        return call_misused(call, "--sources needs --runtime");
    return call_option_seconds(call, "interval", &options->interval_ns);
}

static struct error *begin(struct watch *watch, const struct monitor_options *options)
{
    struct call *call = watch->call;
    struct sample first;
    TRY(process_refresh(call->program));
    TRY(monitor_init(&watch->monitor, options));
    TRY(monitor_begin_process(&watch->monitor, call->program));
    TRY(sample_take(call->program, &first));
    if (options->sources)
        metric_rows_begin(call);
    else
        TRY(add_runtime_columns(call, &first));
    TRY(take_sample(watch, &first, false));
    return emit_endpoint(call, watch->monitor.endpoint.server);
}

static void watch_deinit(struct watch *watch)
{
    watch->call->session->control.has_unsent = false;
    monitor_deinit(&watch->monitor);
}

static struct error *run_counters(struct call *call)
{
    struct session *session = call->session;
    struct monitor_options options;
    struct limits limits;
    TRY(live_require(session, call->command->name));
    TRY(read_options(call, &options));
    TRY(limits_read(call, &limits));
    live_let_go(session);

    CLEANUP(watch_deinit)
    struct watch watch = {.call = call, .exports = options.listen || options.otlp};
    TRY(begin(&watch, &options));
    session->control.has_unsent = options.otlp != NULL;
    AUTO_ERROR struct error *error = follow(&watch, &limits);
    // The last push also has what happened since the last row.
    if (!error && options.otlp && watch.before.time_ns)
        error = take_turn(&watch, false);
    TRY(monitor_finish(&watch.monitor, &session->progress, &call->partial));
    return error_ignore(TAKE(error), ERROR_STOP);
}

const struct command command_counters = {
    .name = "counters",
    .options = {LIMIT_OPTIONS("samples"),
                SPAN_OPTIONS,
                {"interval", "S", "seconds between samples (1)", OPERAND_WORD},
                {"listen", "[ADDR:]PORT",
                 "serve Prometheus there, on loopback unless an address is given", OPERAND_WORD},
                {"otlp", "URL", "push OTLP over HTTP to there, or with `env` to where OTEL_* says",
                 OPERAND_WORD},
                {"runtime", NULL, "also ask .NET for its EventCounters and Meters", OPERAND_NONE},
                {"sources", "NAMES",
                 "with --runtime, further EventSources, with commas between them", OPERAND_WORD}},
    .summary = "Heap, allocation, collections, memory and CPU, without pausing the process",
    .help =
        "On a terminal it is a view that refreshes, with a trend for each figure. "
        "allocation_rate is in bytes a second, and cpu_percent is of one processor. Each "
        "generation's size and its collections so far follow as further columns, such as "
        "gen0_size and gen0_collections; on a JVM, so do the figures of jstat. "
        "--listen and --otlp follow restarts of a process that was given by its name. --runtime "
        "has the runtime collect its counters at each interval, on threads of its own, and gives a "
        "row for each series instead, with the columns time, source, name, attributes, kind, "
        "value, rate, unit, count, p50, p95 and p99. Attributes may hold secrets.",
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
