#include "core/metrics/monitor.h"

#include "core/formats/protobuf/protobuf.h"
#include "core/metrics/otlp.h"
#include "core/metrics/sampled.h"

// A runtime gets this long beyond its interval to report, and a page is served this long beyond it.
#define PATIENCE_NS (15 * NS_PER_SECOND)

struct error *monitor_init(struct monitor *monitor, const struct monitor_options *options)
{
    *monitor = (struct monitor){.options = *options};
    metrics_init(&monitor->metrics);
    if (options->otlp) {
        TRY(otlp_settings_read(options->otlp, &monitor->arena, &monitor->settings));
        TRY(pusher_create(&monitor->settings, &monitor->pusher));
    }
    return options->listen ? endpoint_init(&monitor->endpoint, options->listen) : NULL;
}

void monitor_deinit(struct monitor *monitor)
{
    relay_deinit(&monitor->relay);
    endpoint_deinit(&monitor->endpoint);
    pusher_destroy(TAKE(monitor->pusher));
    metrics_deinit(&monitor->metrics);
    vector_deinit(&monitor->resource);
    arena_deinit(&monitor->arena);
}

static struct error *start_relay(struct monitor *monitor, struct program *program)
{
    struct counter_request request = {
        (unsigned)max_u64(monitor->options.interval_ns / NS_PER_SECOND, 1),
        monitor->options.sources};
    return relay_init(&monitor->relay, program, &request, &monitor->metrics);
}

// The kernel counts a process's start from the machine's.
static uint64_t start_time_of(uint64_t pid)
{
    struct timespec since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    uint64_t age_ns = timespec_to_ns(since_boot);
    return epoch_ns() - (age_ns - min_u64(age_ns, procfs_read_start_time(pid)));
}

struct error *monitor_begin_process(struct monitor *monitor, struct program *program)
{
    const struct monitor_options *options = &monitor->options;
    bool is_successor = monitor->has_had_process;
    monitor->has_had_process = true;
    monitor->relay_due_ns = monotonic_ns() + options->interval_ns + PATIENCE_NS;
    metrics_restart(&monitor->metrics, start_time_of(program->target->pid), is_successor);
    if (options->listen || options->otlp)
        TRY(otel_describe_process(program->target->pid, &monitor->arena, &monitor->resource));
    return options->sources && !is_successor ? start_relay(monitor, program) : NULL;
}

bool monitor_awaits_runtime(const struct monitor *monitor)
{
    const struct relay *relay = &monitor->relay;
    return relay->feed && !relay->has_reported_all && !relay->is_broken &&
           monotonic_ns() < monitor->relay_due_ns;
}

static struct error *push(struct monitor *monitor, const struct metrics_view *view)
{
    AUTO_TEXT struct text request = {0};
    AUTO_TEXT struct text packed = {0};
    TRY(otlp_append_request(view, monitor->settings.is_cumulative, &request));
    if (!request.length)
        return NULL;
    if (monitor->settings.is_compressed)
        TRY(protobuf_compress(&request, &packed));
    pusher_add(monitor->pusher, packed.length ? &packed : &request);
    return NULL;
}

static struct error *push_rest(struct monitor *monitor)
{
    CLEANUP(metrics_view_deinit) struct metrics_view view = {0};
    relay_deinit(&monitor->relay);
    TRY(metrics_view_init(&view, &monitor->metrics, &monitor->resource));
    return monitor->pusher ? push(monitor, &view) : NULL;
}

struct error *monitor_end_process(struct monitor *monitor)
{
    TRY(push_rest(monitor));
    metrics_restart(&monitor->metrics, epoch_ns(), true);
    monitor->next_push_ns = 0;
    return NULL;
}

// A feed also breaks as its process ends, so only a lasting silence counts.
static struct error *check_relay(struct monitor *monitor, struct program *program)
{
    const struct relay *relay = &monitor->relay;
    AUTO_ERROR struct error *error = relay->feed ? NULL : start_relay(monitor, program);
    if (error_is_fatal(error))
        return TAKE(error);
    uint64_t now = monotonic_ns();
    if (relay->has_reported_all && !relay->is_broken) {
        monitor->relay_due_ns = now + monitor->options.interval_ns + PATIENCE_NS;
    } else if (now >= monitor->relay_due_ns) {
        partial_add(&monitor->partial, 0, 0, "the runtime reports no counters: %s",
                    error ? error->message
                          : "it may be stopped, or published with EventSourceSupport=false");
    }
    return NULL;
}

struct error *monitor_update(struct monitor *monitor, struct program *program,
                             const struct sample *sample, struct metrics_view *view)
{
    uint64_t interval_ns = monitor->options.interval_ns;
    if (sample && monitor->options.sources)
        TRY(check_relay(monitor, program));
    TRY(sample ? metrics_record_sample(&monitor->metrics, program, sample)
               : metrics_record_absence(&monitor->metrics));
    TRY(metrics_view_init(view, &monitor->metrics, &monitor->resource));
    if (monitor->endpoint.server)
        TRY(endpoint_publish(&monitor->endpoint, view, 2 * interval_ns + PATIENCE_NS,
                             &monitor->partial));
    partial_merge(&view->partial, &monitor->partial);
    uint64_t now = monotonic_ns();
    if (!monitor->pusher || now + interval_ns / 2 < monitor->next_push_ns)
        return NULL;
    monitor->next_push_ns = now + monitor->settings.interval_ms * NS_PER_MS;
    return push(monitor, view);
}

struct error *monitor_finish(struct monitor *monitor, struct progress *progress,
                             struct partial *partial)
{
    if (monitor->relay.feed && !monitor->relay.has_reported_all && !monitor->metrics.is_successor)
        partial_add(&monitor->partial, 0, 0,
                    "the runtime had not yet reported all its counters; watch it for longer");
    TRY(push_rest(monitor));
    if (monitor->pusher)
        pusher_finish(monitor->pusher, progress, partial);
    partial_merge(partial, &monitor->metrics.partial);
    partial_merge(partial, &monitor->partial);
    return NULL;
}
