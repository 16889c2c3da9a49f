// A recording is a nettrace file as a target. It is read through once as it is opened, for its
// types, its methods and its facts, and again for each question.
#pragma once

#include "runtimes/dotnet/recording/known_events.h"
#include "runtimes/dotnet/recording/method_map.h"

struct recorded_type {
    struct event_type shown;
    struct payload_schema schema;
    enum known_event known;
};

// `record` asked for these. A recording by another tool does not say.
struct recorded_request {
    uint64_t runtime_keywords;
    uint64_t runtime_level;
};

struct recording {
    struct program *program;
    struct nettrace_header header;
    struct recording_facts facts;
    struct partial losses;
    bool is_surveyed;

    VECTOR(struct recorded_type *) types; // They are by their ordinals.
    struct map type_names;
    struct map thread_names;
    struct method_map code;
    uint64_t counts[KNOWN_EVENTS];
    bool has_sampled_stacks;
    bool has_other_processes; // Several processes have events of the runtime.

    struct recorded_request request;
    VECTOR(struct named_cell) settings;
    struct cell heap_limit;
    const char *version; // These two are NULL if they are unknown.
    const char *collector;
    bool is_native_aot;

    struct arena arena;
    struct arena described; // This has what the first reader made of the descriptions.
};

void recording_destroy(struct recording *recording);

struct recorded_event {
    const struct nettrace_event *raw;
    const struct recorded_type *type; // It is NULL where events were lost.
    uint64_t time_ns;                 // This is since the epoch.
};

typedef struct error *recorded_event_visitor(void *context, const struct recorded_event *event);

// This visits the events in the order of their times, as far as the file can be read.
struct error *recording_read(struct recording *recording, recorded_event_visitor *visit,
                             void *context) MUST_CHECK;

// This is the first reading.
struct error *recording_survey(struct recording *recording) MUST_CHECK;

// This says whether the event is of the process that the recording is about.
bool recording_is_about(const struct recording *recording, const struct nettrace_event *event);

struct event_thread recording_thread(const struct recording *recording,
                                     const struct nettrace_event *event);

// This adds what a reading that has named those stacks has had to leave out.
void recording_add_omissions(const struct recording *recording, const struct named_stack *named,
                             struct partial *partial);

// These are the hooks of the same names in the events facet.
struct error *recording_each_event(void *instance, const struct event_query *query,
                                   struct partial *partial) MUST_CHECK;
struct error *recording_each_observation(void *instance, const struct observation_query *query,
                                         struct partial *partial) MUST_CHECK;
struct error *recording_coverage(void *instance, enum observation_kind kind,
                                 struct observation_coverage *coverage) MUST_CHECK;
