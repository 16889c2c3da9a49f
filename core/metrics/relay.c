#include "core/metrics/relay.h"

#include "core/base/workers.h"

#define RETRY_NS (250 * NS_PER_MS)

enum {
    TOLERATED_MISSES = 3, // A gauge outlasts so many intervals, and so many seconds more.
};

static struct error *record(void *context, const struct counter_reading *reading)
{
    const struct relay *relay = context;
    return metrics_record(relay->metrics, reading, epoch_ns(), relay->lifetime_ns);
}

// A feed also fails when its process ends, so a failure is a gap only if the feed works again.
static void *run(void *context)
{
    struct relay *relay = context;
    AUTO_ERROR struct error *failure = NULL;
    while (!relay->is_closing) {
        struct counter_news news = {.visit = record, .context = relay};
        struct error *error = relay->hooks.read_counter_feed(relay->feed, &news);
        relay->is_broken = error != NULL;
        if (error) {
            error_destroy(failure);
            failure = error;
            sleep_ns(RETRY_NS);
        } else if (failure) {
            partial_add(&news.partial, 0, 0, "the runtime's counters have a gap: %s",
                        failure->message);
            error_destroy(TAKE(failure));
        }
        metrics_add_partial(relay->metrics, &news.partial);
        if (news.has_reported_all)
            relay->has_reported_all = true;
    }
    return NULL;
}

struct error *relay_init(struct relay *relay, struct program *program,
                         const struct counter_request *request, struct metrics *metrics)
{
    *relay = (struct relay){
        .hooks = program->runtime.live,
        .metrics = metrics,
        .lifetime_ns = TOLERATED_MISSES * (request->interval_seconds + 1) * NS_PER_SECOND,
    };
    TRY(program_require(program, true, "the runtime's own counters"));
    if (!relay->hooks.open_counter_feed)
        return error_create(ERROR_UNSUPPORTED,
                            "the runtime %s cannot be asked for counters of its own; leave out "
                            "--runtime, for the figures that are read from outside",
                            program->runtime.name);
    TRY(relay->hooks.open_counter_feed(program->instance, request, &relay->feed));
    struct error *error = thread_start_without_signals(&relay->thread, run, relay);
    if (error)
        relay->hooks.close_counter_feed(TAKE(relay->feed));
    return error;
}

void relay_deinit(struct relay *relay)
{
    if (!relay->feed)
        return;
    relay->is_closing = true;
    pthread_join(relay->thread, NULL);
    relay->hooks.close_counter_feed(TAKE(relay->feed));
}
