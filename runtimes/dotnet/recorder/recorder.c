#include "runtimes/dotnet/recorder/recorder.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/recorder/own_events.h"

#define USUAL_MAX_SIZE (250 * MIB)
#define THREAD_INTERVAL_NS (10 * NS_PER_SECOND)
#define PATIENCE_NS (10 * NS_PER_SECOND)
#define LONGEST_RUNDOWN_NS (120 * NS_PER_SECOND)

enum {
    BUFFER_MIB = 64,
    RUNDOWN_BUFFER_MIB = 256,
    WAIT_MS = 100,
};

struct stream {
    struct event_session session;
    struct nettrace_reader reader;
};

struct event_recorder {
    struct program *program;
    bool is_native_aot;
    const char *settings;
    struct provider_list providers;
    struct arena arena;

    struct diagnostic_port port;
    struct stream stream;
    struct error *failure; // This has ended the stream.
    bool is_cut_off;       // The runtime did not get to send all that it had.
    bool has_process_gone;
    uint64_t began_ns;
    uint64_t clock_lead_ns;
    uint64_t marked_ns; // The latest mark that has come was made at this time.

    struct backlog backlog;
    struct process_watch watch;
};

static void stream_deinit(struct stream *stream)
{
    event_session_deinit(&stream->session);
    nettrace_reader_deinit(&stream->reader);
}

static struct error *stream_read(struct stream *stream, int wait_ms)
{
    uint8_t buffer[256 * KIB];
    size_t size = event_session_read(&stream->session, wait_ms, buffer, sizeof(buffer));
    return nettrace_feed(&stream->reader, (struct bytes){buffer, size});
}

static struct error *open_recorder(void *instance, void **state)
{
    struct event_recorder *recorder = *state = ALLOCATED(calloc(1, sizeof(*recorder)));
    recorder->program = ((struct dotnet_gc *)instance)->program;
    recorder->port.file = recorder->backlog.file = -1;
    return NULL;
}

static struct error *open_for_native_aot(void *instance, void **state)
{
    TRY(open_recorder(instance, state));
    ((struct event_recorder *)*state)->is_native_aot = true;
    return NULL;
}

static struct error *stop(void *state)
{
    struct event_recorder *recorder = state;
    stream_deinit(&recorder->stream);
    diagnostic_port_deinit(&recorder->port);
    backlog_deinit(&recorder->backlog);
    process_watch_deinit(&recorder->watch);
    error_destroy(recorder->failure);
    arena_deinit(&recorder->arena);
    free(recorder);
    return NULL;
}

static uint64_t stream_now(const struct event_recorder *recorder)
{
    return monotonic_ns() + recorder->clock_lead_ns;
}

static bool is_mark(const struct nettrace_event *event)
{
    return event->type && string_equal(event->type->provider, SESSION_PROVIDER);
}

static struct error *keep_events(struct event_recorder *recorder, int wait_ms)
{
    struct stream *stream = &recorder->stream;
    TRY(stream_read(stream, wait_ms));
    for (const struct nettrace_event *event;; nettrace_skip(&stream->reader)) {
        TRY(nettrace_peek(&stream->reader, &event));
        if (!event && stream->session.has_ended && !stream->reader.has_ended) {
            recorder->is_cut_off = true;
            nettrace_cut_off(&stream->reader);
            TRY(nettrace_peek(&stream->reader, &event));
        }
        if (!event)
            break;
        TRY(process_watch_catch_up(&recorder->watch, event->time_ns, &recorder->backlog));
        if (recorder->is_native_aot)
            TRY(process_watch_note_stack(&recorder->watch, event->stack));
        TRY(backlog_add(&recorder->backlog,
                        event->type ? FIRST_RUNTIME_KEY + (uint32_t)event->type->ordinal : 0,
                        event));
        recorder->marked_ns = is_mark(event) ? event->time_ns : recorder->marked_ns;
    }
    return stream->reader.has_ended ? error_create(ERROR_NOT_FOUND, "the runtime ended its session")
                                    : NULL;
}

// What was recorded before a failure is kept, and no longer ages.
static void follow_stream(struct event_recorder *recorder, int wait_ms)
{
    if (recorder->failure)
        sleep_ns((uint64_t)wait_ms * NS_PER_MS);
    else if ((recorder->failure = keep_events(recorder, wait_ms)))
        event_session_deinit(&recorder->stream.session);
    else
        backlog_expire(&recorder->backlog, stream_now(recorder));
}

static struct error *list_threads(struct event_recorder *recorder)
{
    uint64_t oldest_ns = recorder->backlog.dropped_until_ns;
    return process_watch_list_threads(&recorder->watch, program_target(recorder->program),
                                      stream_now(recorder),
                                      oldest_ns - min_u64(THREAD_INTERVAL_NS, oldest_ns));
}

static bool pump(void *state)
{
    struct event_recorder *recorder = state;
    follow_stream(recorder, WAIT_MS);
    if (!recorder->failure && stream_now(recorder) > recorder->watch.listed_ns + THREAD_INTERVAL_NS)
        error_destroy(list_threads(recorder));
    recorder->has_process_gone = !process_watch_look(
        &recorder->watch, program_target(recorder->program), stream_now(recorder));
    return !recorder->has_process_gone;
}

static struct error *await_header(struct event_recorder *recorder)
{
    const struct nettrace_reader *reader = &recorder->stream.reader;
    for (uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS; !reader->ticks_per_second;) {
        if (monotonic_ns() > deadline_ns)
            return error_create(ERROR_REFUSED, "the runtime began a session, but sends nothing");
        TRY(keep_events(recorder, WAIT_MS));
    }
    return reader->version == 4
               ? NULL
               : error_create(ERROR_UNSUPPORTED, "the runtime streams a version of nettrace that "
                                                 "coredig cannot keep; use dotnet-trace");
}

static struct error *start(void *state, const struct recorder_request *request)
{
    struct event_recorder *recorder = state;
    struct provider_list *providers = &recorder->providers;
    recorder->settings = ALLOCATED(arena_string(&recorder->arena, request->settings ?: "default"));
    TRY(provider_list_parse(recorder->settings, &recorder->arena, providers));
    if (request->max_size && request->max_size < SMALLEST_BACKLOG)
        return error_create(ERROR_USAGE, "on .NET, --max-size takes at least 1MiB");
    TRY(backlog_init(&recorder->backlog, request->max_size ?: USUAL_MAX_SIZE, request->max_age_ns));
    struct error *error = diagnostic_port_init(&recorder->port, recorder->program);
    if (error && error->code == ERROR_UNSUPPORTED && recorder->is_native_aot)
        return error_wrap(error, "`profile`, `gctrace` and `counters` need nothing of the process, "
                                 "but Native AOT has a recorder only if it is published with "
                                 "EventSourceSupport=true, and has a diagnostic socket");
    TRY(error);
    recorder->began_ns = monotonic_ns();
    recorder->clock_lead_ns = event_clock_lead(target_pid(program_target(recorder->program)));
    TRY(event_session_init(
        &recorder->stream.session, &recorder->port,
        (struct event_request){providers->items, providers->count, .buffer_mib = BUFFER_MIB}));
    return await_header(recorder);
}

static struct error *read_status(void *state, struct recorder_status *status)
{
    const struct event_recorder *recorder = state;
    const struct backlog *backlog = &recorder->backlog;
    *status = (struct recorder_status){
        .running_ns = cell_count(monotonic_ns() - recorder->began_ns),
        .size = cell_size(backlog_size(backlog)),
        .max_age_ns = cell_if(backlog->max_age_ns, cell_count(backlog->max_age_ns)),
        .max_size = cell_size(backlog->max_size),
        .lost_events = cell_count(backlog_lost(backlog)),
    };
    snprintf(status->settings, sizeof(status->settings), "%s", recorder->settings);
    if (recorder->failure)
        snprintf(status->note, sizeof(status->note),
                 "Nothing more is recorded, since %s; dump what there is, and start again.",
                 recorder->failure->message);
    else if (backlog->write_failure)
        snprintf(status->note, sizeof(status->note),
                 "Some events could not be kept in the temporary folder: %s.",
                 strerror(backlog->write_failure));
    else if (recorder->is_native_aot)
        snprintf(status->note, sizeof(status->note), "%s",
                 "Native AOT gives stacks only to its sampler, and no names of allocated types or "
                 "survivors; `profile` has those.");
    return NULL;
}

// The runtime sends its events in batches, so only a later one shows that all so far have come.
static struct error *catch_up(struct event_recorder *recorder)
{
    uint64_t asked_ns = stream_now(recorder);
    if (!recorder->failure)
        TRY(event_sessions_mark(&recorder->port));
    uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    while (!recorder->failure && recorder->marked_ns < asked_ns) {
        if (monotonic_ns() > deadline_ns)
            return error_create(ERROR_REFUSED, "the runtime has not sent them in time");
        follow_stream(recorder, WAIT_MS);
    }
    return recorder->failure ? error_create(ERROR_REFUSED, "%s", recorder->failure->message) : NULL;
}

static struct error *write_types(struct trace_file *file, const struct nettrace_reader *reader,
                                 uint32_t first_key, size_t *written)
{
    for (; *written < reader->described.count; ++*written)
        TRY(trace_file_add_type(file, first_key + (uint32_t)*written,
                                reader->described.items[*written]->description));
    return NULL;
}

struct rundown {
    struct stream stream;
    struct trace_file *file;
    struct segment segment;
    uint32_t first_key;
    size_t types_written;
    struct error *write_failure;
};

static void rundown_deinit(struct rundown *rundown)
{
    stream_deinit(&rundown->stream);
    segment_deinit(&rundown->segment);
}

// Nothing but the rundown's own events are copied, since the first session has had the mark too.
static struct error *copy_rundown(struct rundown *rundown, const struct nettrace_event *event)
{
    if (!event->type)
        segment_add_loss(&rundown->segment, event->time_ns, event->lost);
    if (!event->type || !string_equal(event->type->provider, RUNDOWN_PROVIDER))
        return NULL;
    TRY(write_types(rundown->file, &rundown->stream.reader, rundown->first_key,
                    &rundown->types_written));
    TRY(segment_add(&rundown->segment, rundown->first_key + (uint32_t)event->type->ordinal, event));
    return segment_size(&rundown->segment) < MIB
               ? NULL
               : trace_file_take_segment(rundown->file, &rundown->segment);
}

// The first session is read meanwhile, so that it loses nothing.
static struct error *take_rundown(struct event_recorder *recorder, struct rundown *rundown)
{
    static const struct event_provider nobody = {.name = "Coredig-Rundown"};
    struct stream *stream = &rundown->stream;
    uint64_t deadline_ns = monotonic_ns() + LONGEST_RUNDOWN_NS;
    AUTO_CLOSE int connection = -1;
    TRY(event_session_init(&stream->session, &recorder->port,
                           (struct event_request){&nobody, 1, RUNDOWN_BUFFER_MIB, true}));
    TRY(event_session_ask_to_stop(&stream->session, &connection));
    for (const struct nettrace_event *event;;) {
        TRY(nettrace_peek(&stream->reader, &event));
        if (event) {
            if ((rundown->write_failure = copy_rundown(rundown, event)))
                return NULL;
            nettrace_skip(&stream->reader);
        } else if (stream->reader.has_ended) {
            stream->session.has_ended = true;
            return NULL;
        } else if (stream->session.has_ended || monotonic_ns() > deadline_ns) {
            return error_create(ERROR_REFUSED, "the runtime did not finish listing them");
        } else {
            follow_stream(recorder, 0);
            TRY(stream_read(stream, WAIT_MS));
        }
    }
}

// The file begins where the dropped events end. Its header's clocks agree only to a millisecond.
static struct error *write_backlog(struct event_recorder *recorder, struct trace_file *file)
{
    const struct backlog *backlog = &recorder->backlog;
    struct nettrace_header header = recorder->stream.reader.header;
    uint64_t dropped_ns =
        backlog->dropped_until_ns - min_u64(header.time_ns, backlog->dropped_until_ns);
    header.time_ns += dropped_ns / NS_PER_MS * NS_PER_MS;
    header.epoch_ns += dropped_ns / NS_PER_MS * NS_PER_MS;
    TRY(list_threads(recorder));
    TRY(trace_file_begin(file, &header));
    TRY(own_events_write(file, recorder->program, header.time_ns, &recorder->providers,
                         &recorder->watch));
    TRY(write_types(file, &recorder->stream.reader, FIRST_RUNTIME_KEY, &(size_t){0}));
    return backlog_write(backlog, file);
}

// A process that has crashed took its last events with it. The file then has no end mark, like the
// stream, so that its readers know of that.
static struct error *dump_remains(struct event_recorder *recorder, struct trace_file *file)
{
    uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
    while (!recorder->failure && monotonic_ns() < deadline_ns)
        follow_stream(recorder, WAIT_MS);
    TRY(write_backlog(recorder, file));
    return recorder->stream.reader.has_ended && !recorder->is_cut_off ? trace_file_end(file) : NULL;
}

// What a runtime that does not answer has sent before is still worth having.
static struct error *dump(void *state, int descriptor, struct partial *partial)
{
    struct event_recorder *recorder = state;
    struct trace_file file = {descriptor, 0};
    if (recorder->has_process_gone)
        return dump_remains(recorder, &file);
    AUTO_ERROR struct error *lag = catch_up(recorder);
    bool is_silent = lag && !recorder->failure;
    if (lag)
        partial_add(partial, 0, 0, "the latest events%s are missing, since %s",
                    is_silent ? " and the names of methods" : "", lag->message);
    uint64_t lost = backlog_lost(&recorder->backlog);
    if (lost)
        partial_add(partial, 0, 0, "%" PRIu64 " events were lost; record fewer kinds", lost);
    TRY(write_backlog(recorder, &file));
    CLEANUP(rundown_deinit)
    struct rundown rundown = {.file = &file,
                              .segment.summary.writer = recorder->backlog.newest.summary.writer + 1,
                              .first_key = FIRST_RUNTIME_KEY +
                                           (uint32_t)recorder->stream.reader.described.count};
    AUTO_ERROR struct error *error = is_silent ? NULL : take_rundown(recorder, &rundown);
    TRY(rundown.write_failure);
    if (error)
        partial_add(partial, 0, 0, "the names of methods are missing, since %s", error->message);
    TRY(trace_file_take_segment(&file, &rundown.segment));
    return trace_file_end(&file);
}

#define RECORDER_FACET(OPEN)                                                                       \
    {                                                                                              \
        .size = sizeof(struct recorder_facet), .format = "nettrace", .start = start,               \
        .status = read_status, .dump = dump, .stop = stop, .open = (OPEN), .pump = pump,           \
    }

const struct recorder_facet coreclr_recorder_facet = RECORDER_FACET(open_recorder);
const struct recorder_facet nativeaot_recorder_facet = RECORDER_FACET(open_for_native_aot);
