// An excerpt is the part of a recording that a command looks at: a span of time, and some threads.
// Every analysis reads its events through one.
#pragma once

#include "core/program/program.h"

struct excerpt {
    struct program *program;
    struct recording_facts facts;

    // What overlaps [from_ns, to_ns) is in the excerpt. A side that was not chosen is open, since a
    // recording may have events from before its start.
    uint64_t from_ns;
    uint64_t to_ns;

    const char *thread_glob; // It matches a thread's name or id. NULL stands for all, and for none.
    struct partial *partial; // This learns what the reader has had to leave out.
};

static inline bool program_is_recording(const struct program *program)
{
    return program && program->runtime.events.each_event;
}

// The excerpt is the whole recording.
struct error *excerpt_init(struct excerpt *excerpt, struct program *program,
                           struct partial *partial) MUST_CHECK;

// This gives all of the excerpt's recording.
struct excerpt excerpt_whole(const struct excerpt *excerpt);

// These three are of the time that is both chosen and recorded.
uint64_t excerpt_start(const struct excerpt *excerpt);
uint64_t excerpt_end(const struct excerpt *excerpt);
uint64_t excerpt_length(const struct excerpt *excerpt);

static inline uint64_t occurrence_end(const struct occurrence *occurrence)
{
    uint64_t length = occurrence->duration_ns.integer > 0 ? occurrence->duration_ns.bits : 0;
    return occurrence->time_ns + min_u64(length, UINT64_MAX - occurrence->time_ns);
}

// A damaged recording may have any number, and this keeps it within what can be added up.
static inline uint64_t amount_as_whole(double amount)
{
    const double largest = 0x1p53;
    return amount > 0 ? (uint64_t)((amount < largest ? amount : largest) + 0.5) : 0;
}

static inline uint64_t observation_amount(const struct observation *observation)
{
    return amount_as_whole(observation->amount);
}

// This gives how much of the occurrence's duration is in the excerpt.
uint64_t excerpt_overlap(const struct excerpt *excerpt, const struct occurrence *occurrence);

bool excerpt_has(const struct excerpt *excerpt, const struct occurrence *occurrence);

struct error *excerpt_each_event(const struct excerpt *excerpt, const struct event_query *query)
    MUST_CHECK;
struct error *excerpt_each_observation(const struct excerpt *excerpt,
                                       const struct observation_query *query) MUST_CHECK;

#define OBSERVATION_BIT(kind) (1u << (kind))

struct error *excerpt_coverage(const struct excerpt *excerpt, enum observation_kind kind,
                               struct observation_coverage *coverage) MUST_CHECK;

// This is the same, but fails if the kind was not recorded, and names the setting that records it.
struct error *excerpt_require(const struct excerpt *excerpt, enum observation_kind kind,
                              struct observation_coverage *coverage) MUST_CHECK;

// This appends a line for each kind that could have been recorded, but was not.
struct error *excerpt_list_lacks(const struct excerpt *excerpt, struct text *lines) MUST_CHECK;

// This appends sentences on what the recorder left out on purpose, and on how it is biased.
void text_append_coverage(struct text *text, enum observation_kind kind,
                          const struct observation_coverage *coverage);

// The name is a plural, such as "waits for locks".
const char *observation_kind_name(enum observation_kind kind);

// Such bytes were allocated at some time in the observation's duration.
static inline bool observation_is_unsampled(const struct observation *observation)
{
    return observation->kind == OBSERVED_ALLOCATION && observation->detail && !observation->subject;
}
