// An observer turns a recording's events, in the order of their times, into observations. Each file
// that is declared here follows some of the kinds.
#pragma once

#include "runtimes/dotnet/eventpipe/counter_events.h"
#include "runtimes/dotnet/eventpipe/gc_events.h"
#include "runtimes/dotnet/recording/recording.h"

// An event has begun something that a later one of its thread ends.
struct beginning {
    uint64_t time_ns; // It is 0 if nothing has begun.
    uint64_t detail;
    struct text stack;
};

struct observed_thread {
    struct event_thread thread;
    uint64_t round; // The thread was last sampled in this round.
    struct beginning contention;
    struct beginning wait;
    struct beginning load; // Its detail counts the loads that are under way.
    struct beginning suspension;
};

// The sampler visits all threads in each round.
struct sampler_rounds {
    uint64_t number;
    uint64_t began_ns;
    uint64_t period_ns;
    uint64_t paused_ns;   // The collector's pauses had taken so long when the round began.
    uint64_t unpaused_ns; // This is the part of the period outside them.
};

struct open_collection {
    struct collection_record record;
    uint64_t began_ns; // It is 0 if there is no such collection.
    uint64_t ended_ns;
    uint64_t pause_ns;
    struct observed_thread *trigger;
    struct text stack;
};

struct collection_state {
    struct open_collection blocking;
    struct open_collection background;
    struct open_collection *latest_ended;
    struct observed_thread *trigger;
    struct text trigger_stack;

    uint64_t pause_began_ns; // It is 0 while the program runs.
    uint64_t pause_reason;
    uint64_t unclaimed_ns; // From this time on, the pause is no collection's yet.
    uint64_t resumed_ns;
    uint64_t paused_ns; // The collector's finished pauses have taken so long.
};

struct sampled_object {
    struct followed_place place;
    struct object_origin *origin;
};

struct survivor_state {
    struct gc_events events;
    VECTOR(struct sampled_object) objects;
    uint64_t voided;
};

struct counter_state {
    struct counter_decoder decoder;
    struct map totals;
    struct arena arena;
};

struct observer {
    struct recording *recording;
    const struct observation_query *query;
    struct partial *partial;

    const struct recorded_event *event; // This is the one that is being observed.
    struct payload_values values;
    struct named_stack named;
    struct text spelt;
    struct map threads;

    struct sampler_rounds rounds;
    struct collection_state collections;
    struct survivor_state survivors;
    struct counter_state counters;
};

static inline bool observer_wants(const struct observer *observer, enum observation_kind kind)
{
    return observer->query->kinds >> kind & 1;
}

// These decode the present event into `values`, and find its thread.
struct error *observer_decode(struct observer *observer) MUST_CHECK;
struct error *observer_thread(struct observer *observer, struct observed_thread **thread)
    MUST_CHECK;

// This spells a type's name as in a dump. The result lasts until the next call.
const char *observer_spell(struct observer *observer, const char *type);

// This gives the observation to the visitor, if its kind is wanted. The thread may be NULL.
struct error *observer_emit(struct observer *observer, struct observation observation,
                            const struct observed_thread *thread, struct bytes stack) MUST_CHECK;

// This says whether the present event is a sample of allocation that counts, and reads it if so.
struct error *observer_read_allocation(struct observer *observer, struct observation *observation,
                                       bool *is_sample) MUST_CHECK;

// Each `observe_` takes the present event, which may be a loss, and each `finish_` the end.
struct error *observe_waits(struct observer *observer) MUST_CHECK;
struct error *finish_waits(struct observer *observer) MUST_CHECK;

struct error *observe_collections(struct observer *observer) MUST_CHECK;
struct error *finish_collections(struct observer *observer) MUST_CHECK;
void collection_state_deinit(struct collection_state *state);

struct error *observe_survivors(struct observer *observer) MUST_CHECK;
struct error *finish_survivors(struct observer *observer) MUST_CHECK;
void survivor_state_deinit(struct survivor_state *state);

struct error *observe_counters(struct observer *observer) MUST_CHECK;
void counter_state_deinit(struct counter_state *state);

static inline enum known_event observed_kind(const struct observer *observer)
{
    return observer->event->type ? observer->event->type->known : EVENT_OTHER;
}

static inline struct occurrence occurrence_between(uint64_t from_ns, uint64_t to_ns)
{
    return (struct occurrence){.time_ns = from_ns,
                               .duration_ns = cell_count(to_ns - min_u64(from_ns, to_ns))};
}

static inline void text_replace_bytes(struct text *text, struct bytes bytes)
{
    text_truncate(text, 0);
    if (bytes.size)
        text_append_bytes(text, bytes.data, bytes.size);
}
