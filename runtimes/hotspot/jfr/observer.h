// An observer is what the files that turn events into observations share.
#pragma once

#include "runtimes/hotspot/jfr/survey.h"

struct jfr_observer {
    struct jfr_recording *recording;
    const struct observation_query *query;
    struct partial *partial;
};

static inline bool jfr_wants(const struct jfr_observer *observer, enum observation_kind kind)
{
    return observer->query->kinds & 1U << kind;
}

static inline struct error *jfr_give(const struct jfr_observer *observer,
                                     const struct observation *observation)
{
    return observer->query->visit(observer->query->context, observation);
}

// This gives the observation as of the event's time, thread and stack.
static inline struct error *jfr_give_for(const struct jfr_observer *observer,
                                         struct jfr_reader *reader, const struct jfr_record *event,
                                         struct observation *observation)
{
    jfr_read_occurrence(reader, event, observer->query->wants_stacks, &observation->occurrence);
    return jfr_give(observer, observation);
}

// Each of these walks the recording for the kinds that it is named after.
struct error *jfr_observe_allocations(const struct jfr_observer *observer) MUST_CHECK;
struct error *jfr_observe_survivors(const struct jfr_observer *observer) MUST_CHECK;
struct error *jfr_observe_collections(const struct jfr_observer *observer) MUST_CHECK;
struct error *jfr_observe_pauses(const struct jfr_observer *observer) MUST_CHECK;

// This says from which events a kind of observation is made.
uint64_t jfr_observed_roles(enum observation_kind kind);
