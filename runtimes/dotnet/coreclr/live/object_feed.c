#include "runtimes/dotnet/coreclr/live/object_feed.h"

#include "runtimes/dotnet/coreclr/vm/instance.h"
#include "runtimes/dotnet/eventpipe/event_session.h"
#include "runtimes/dotnet/eventpipe/gc_events.h"

#define MARK_INTERVAL_NS NS_PER_SECOND

enum {
    BUFFER_MIB = 256,
    WAIT_MS = 20,
};

struct feed {
    struct diagnostic_port port;
    struct event_session session;
    struct nettrace_reader reader;
    struct gc_events events;
    uint64_t clock_lead_ns; // The process's clock is so far ahead of coredig's, modulo 2^64.
    uint64_t marked_ns;
};

static struct error *start(struct feed *feed, struct coreclr *clr)
{
    struct event_provider provider = gc_events_provider(clr->version);
    feed->clock_lead_ns = event_clock_lead(target_pid(clr->target));
    TRY(diagnostic_port_init(&feed->port, clr->program));
    return event_session_init(&feed->session, &feed->port,
                              (struct event_request){&provider, 1, .buffer_mib = BUFFER_MIB});
}

struct error *clr_open_object_feed(void *instance, void **feed)
{
    *feed = ALLOCATED(calloc(1, sizeof(struct feed)));
    struct error *error = start(*feed, instance);
    if (error)
        clr_close_object_feed(TAKE(*feed));
    return error;
}

void clr_close_object_feed(void *feed)
{
    struct feed *own = feed;
    event_session_deinit(&own->session);
    diagnostic_port_deinit(&own->port);
    nettrace_reader_deinit(&own->reader);
    gc_events_deinit(&own->events);
    free(own);
}

// Only a later event shows that all before `until_ns` have come, and an idle process writes none.
static struct error *read_more(struct feed *feed, uint64_t until_ns, struct object_news *news)
{
    uint8_t bytes[64 * KIB];
    size_t size = event_session_read(&feed->session, WAIT_MS, bytes, sizeof(bytes));
    news->kind = feed->session.has_ended || feed->reader.has_ended ? NEWS_ENDED : NEWS_NOTHING;
    if (size > 0)
        return nettrace_feed(&feed->reader, (struct bytes){bytes, size});
    if (news->kind == NEWS_ENDED || until_ns > monotonic_ns() ||
        (feed->marked_ns > until_ns && monotonic_ns() - feed->marked_ns < MARK_INTERVAL_NS))
        return NULL;
    feed->marked_ns = monotonic_ns();
    return event_sessions_mark(&feed->port);
}

struct error *clr_read_object_feed(void *feed, uint64_t until_ns, struct object_news *news)
{
    struct feed *own = feed;
    for (*news = (struct object_news){0}; news->kind == NEWS_NOTHING;) {
        const struct nettrace_event *event;
        TRY(nettrace_peek(&own->reader, &event));
        if (!event)
            return read_more(own, until_ns, news);
        news->time_ns = event->time_ns - own->clock_lead_ns;
        if (news->time_ns > until_ns) {
            news->kind = NEWS_CAUGHT_UP;
            break;
        }
        nettrace_skip(&own->reader);
        TRY(gc_events_read(&own->events, event, news));
    }
    news->collections = own->events.collections;
    return NULL;
}
