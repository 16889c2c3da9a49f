#include "runtimes/dotnet/counters/counter_feed.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "runtimes/dotnet/eventpipe/counter_events.h"
#include "runtimes/dotnet/eventpipe/event_session.h"
#include "runtimes/dotnet/gc/gc.h"

// All tools that read Meters at once must use this id, and the same settings.
#define SHARED_SESSION "SHARED"
#define LIMITS "MaxTimeSeries=2000;MaxHistograms=200"

// Nothing marks the end of a round of EventCounters, and the runtime may send it in several
// batches. It is over after a silence, or else some time after its first event.
#define ROUND_SILENCE_NS (500 * NS_PER_MS)
#define LONGEST_ROUND_NS (3 * NS_PER_SECOND)

enum {
    BUFFER_MIB = 32,
    WAIT_MS = 100,
    MOST_SOURCES = 32,
    MOST_NAME_BYTES = 8192,
    LEVEL_CRITICAL = 1,
    LEVEL_INFORMATIONAL = 4,
    METER_KEYWORDS = 7, // These ask for messages, values and the list of instruments.
};

// .NET 8 takes no wildcard for Meters. It does list them, so they are asked for again by name.
struct known_meter {
    const char *name;
    bool is_asked_for;
};

// This is what a new session starts afresh.
struct stream {
    struct event_session session;
    struct nettrace_reader reader;
    struct counter_decoder decoder;
    uint64_t first_counter_ns; // These two say when EventCounters came, or are 0.
    uint64_t latest_counter_ns;
    bool awaits_meters;
    bool is_outdated; // It must be replaced by one that asks differently.
};

struct feed {
    struct diagnostic_port port;
    struct stream stream;
    unsigned interval_seconds;
    char client[32];
    bool takes_others_settings; // Another tool reads Meters, and came first.
    const char *sources[MOST_SOURCES];
    size_t source_count;
    struct map meters;
    struct text meter_names; // Each has a comma before it.
    struct arena arena;
};

static void stream_deinit(struct stream *stream)
{
    event_session_deinit(&stream->session);
    nettrace_reader_deinit(&stream->reader);
    counter_decoder_deinit(&stream->decoder);
    *stream = (struct stream){0};
}

// The intervals are whole numbers, since the runtime parses them by the program's culture.
static struct error *start_stream(struct feed *feed)
{
    AUTO_TEXT struct text of_counters = {0};
    AUTO_TEXT struct text of_meters = {0};
    struct event_provider providers[MOST_SOURCES + 1];
    // The runtime counts an id once but each end of a session, and stops for all tools at 0.
    snprintf(feed->client, sizeof(feed->client), "coredig-%" PRIx64, monotonic_ns());
    text_format(&of_counters, "EventCounterIntervalSec=%u", feed->interval_seconds);
    text_format(&of_meters, "SessionId=" SHARED_SESSION ";ClientId=%s;Metrics=\"*%s\"",
                feed->client, text_string(&feed->meter_names));
    if (!feed->takes_others_settings)
        text_format(&of_meters, ";RefreshInterval=%u;" LIMITS, feed->interval_seconds);
    TRY(text_check(&of_counters));
    TRY(text_check(&of_meters));
    for (size_t i = 0; i < feed->source_count; i++)
        providers[i] =
            (struct event_provider){feed->sources[i], 0, LEVEL_CRITICAL, of_counters.data};
    providers[feed->source_count] = (struct event_provider){METERS_PROVIDER, METER_KEYWORDS,
                                                            LEVEL_INFORMATIONAL, of_meters.data};
    stream_deinit(&feed->stream);
    feed->stream.reader.is_eager = true;
    return event_session_init(
        &feed->stream.session, &feed->port,
        (struct event_request){providers, feed->source_count + 1, .buffer_mib = BUFFER_MIB});
}

static bool can_be_asked_for(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (!isascii(*at) || !isprint(*at) || strchr("\",;\\*", *at))
            return false;
    }
    return true;
}

static struct error *add_sources(struct feed *feed, const char *list)
{
    char *names = ALLOCATED(arena_format(&feed->arena, "System.Runtime,%s", list));
    for (char *name; (name = strsep(&names, ","));) {
        name += strspn(name, " ");
        bool is_new = *name && !string_equal(name, METERS_PROVIDER);
        for (size_t i = 0; i < feed->source_count; i++)
            is_new &= !string_equal(feed->sources[i], name);
        if (!can_be_asked_for(name) || (is_new && feed->source_count == MOST_SOURCES))
            return error_create(ERROR_USAGE,
                                "the sources must be fewer than %d whole names of EventSources, in "
                                "ASCII and with commas between them",
                                MOST_SOURCES);
        if (is_new)
            feed->sources[feed->source_count++] = name;
    }
    return NULL;
}

static struct error *open_feed(struct feed *feed, struct program *program,
                               const struct counter_request *request)
{
    feed->interval_seconds = request->interval_seconds;
    TRY(diagnostic_port_init(&feed->port, program));
    TRY(add_sources(feed, request->sources));
    return start_stream(feed);
}

struct error *dotnet_open_counter_feed(void *instance, const struct counter_request *request,
                                       void **feed)
{
    *feed = ALLOCATED(calloc(1, sizeof(struct feed)));
    struct error *error = open_feed(*feed, ((struct dotnet_gc *)instance)->program, request);
    if (error)
        dotnet_close_counter_feed(TAKE(*feed));
    return error;
}

void dotnet_close_counter_feed(void *feed)
{
    struct feed *own = feed;
    stream_deinit(&own->stream);
    diagnostic_port_deinit(&own->port);
    map_deinit(&own->meters);
    text_deinit(&own->meter_names);
    arena_deinit(&own->arena);
    free(own);
}

static struct error *note_meter(struct feed *feed, bool is_reported)
{
    const char *name = payload_text(&feed->stream.decoder.values, "meterName") ?: "";
    struct known_meter *meter = map_get_name(&feed->meters, name);
    if (!meter && feed->meters.count < MOST_NAME_BYTES) {
        meter = ALLOCATED(arena_new(&feed->arena, struct known_meter, 1));
        meter->name = ALLOCATED(arena_string(&feed->arena, name));
        TRY(map_put_name(&feed->meters, meter->name, meter));
    }
    if (meter)
        meter->is_asked_for |= is_reported;
    return NULL;
}

static void ask_for_other_meters(struct feed *feed, struct partial *partial)
{
    size_t place = 0;
    for (struct known_meter *meter; (meter = map_next(&feed->meters, &place));) {
        if (meter->is_asked_for)
            continue;
        meter->is_asked_for = true;
        if (can_be_asked_for(meter->name) &&
            feed->meter_names.length + strlen(meter->name) < MOST_NAME_BYTES) {
            text_format(&feed->meter_names, ",%s", meter->name);
            feed->stream.is_outdated = true;
        } else {
            partial_add(partial, 0, 0, "this runtime cannot be asked for the Meter %s",
                        meter->name);
        }
    }
}

// Every tool's session gets the events that are meant for any of them.
static struct error *follow_meters(struct feed *feed, const char *event, struct partial *partial)
{
    struct stream *stream = &feed->stream;
    const struct payload_values *values = &stream->decoder.values;
    bool is_reported = string_equal(event, "BeginInstrumentReporting");
    bool is_listed = string_equal(event, "InitialInstrumentEnumerationComplete");
    if (is_reported || string_equal(event, "InstrumentPublished")) {
        stream->awaits_meters = true;
        return note_meter(feed, is_reported);
    }
    if (is_listed || string_equal(event, "CollectionStop")) {
        stream->awaits_meters = is_listed;
        ask_for_other_meters(feed, partial);
    } else if (glob_match("Previous session * is stopped", payload_text(values, "Message") ?: "")) {
        return error_create(ERROR_NOT_FOUND, "another tool ended the runtime's session of Meters");
    } else if (string_equal(event, "MultipleSessionsConfiguredIncorrectlyError") &&
               string_equal(payload_text(values, "clientId") ?: "", feed->client)) {
        stream->is_outdated = !feed->takes_others_settings;
        feed->takes_others_settings = true;
    } else if (string_equal(event, "MultipleSessionsNotSupportedError") &&
               !string_equal(payload_text(values, "runningSessionId") ?: "", SHARED_SESSION)) {
        partial_add(partial, 0, 0,
                    "another tool reads the Meters and does not share them, so only those that it "
                    "asked for are here; end it, and start again");
    }
    return NULL;
}

static struct error *take_events(struct feed *feed, struct counter_news *news)
{
    struct stream *stream = &feed->stream;
    for (const struct nettrace_event *event;; nettrace_skip(&stream->reader)) {
        TRY(nettrace_peek(&stream->reader, &event));
        if (!event)
            return NULL;
        if (!event->type)
            partial_add(&news->partial, 0, 0,
                        "the runtime dropped %" PRIu64 " events, so its totals may be too low",
                        event->lost);
        if (!event->type || !is_counter_event(event->type))
            continue;
        TRY(counter_decoder_take(&stream->decoder, event, news->visit, news->context,
                                 &news->partial));
        if (string_equal(event->type->provider, METERS_PROVIDER)) {
            TRY(follow_meters(feed, event->type->name, &news->partial));
        } else {
            stream->latest_counter_ns = monotonic_ns();
            stream->first_counter_ns = stream->first_counter_ns ?: stream->latest_counter_ns;
        }
    }
}

static bool has_round_of_counters(const struct stream *stream)
{
    return stream->first_counter_ns &&
           monotonic_ns() >= min_u64(stream->latest_counter_ns + ROUND_SILENCE_NS,
                                     stream->first_counter_ns + LONGEST_ROUND_NS);
}

struct error *dotnet_read_counter_feed(void *feed, struct counter_news *news)
{
    struct stream *stream = &((struct feed *)feed)->stream;
    uint8_t buffer[64 * KIB];
    if (!stream->session.port || stream->is_outdated)
        TRY(start_stream(feed));
    size_t size = event_session_read(&stream->session, WAIT_MS, buffer, sizeof(buffer));
    struct error *error =
        nettrace_feed(&stream->reader, (struct bytes){buffer, size}) ?: take_events(feed, news);
    if (!error && stream->session.has_ended)
        error = error_create(ERROR_NOT_FOUND, "the runtime's stream of counters broke off");
    stream->is_outdated |= error != NULL;
    news->has_reported_all = has_round_of_counters(stream) && !stream->awaits_meters &&
                             !stream->is_outdated && size == 0;
    return error;
}
