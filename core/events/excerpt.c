#include "core/events/excerpt.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/events/instants.h"

struct error *excerpt_init(struct excerpt *excerpt, struct program *program,
                           struct partial *partial)
{
    *excerpt = (struct excerpt){.program = program, .to_ns = UINT64_MAX, .partial = partial};
    if (!program_is_recording(program))
        return error_create(ERROR_UNSUPPORTED,
                            "only a recording has events; `open` a .jfr or .nettrace file");
    TRY(program_call(program, "events", events.facts, &excerpt->facts));
    excerpt->facts.end_ns = max_u64(excerpt->facts.end_ns, excerpt->facts.start_ns);
    return NULL;
}

struct excerpt excerpt_whole(const struct excerpt *excerpt)
{
    return (struct excerpt){excerpt->program, excerpt->facts, 0,
                            UINT64_MAX,       NULL,           excerpt->partial};
}

uint64_t excerpt_start(const struct excerpt *excerpt)
{
    return max_u64(excerpt->from_ns, excerpt->facts.start_ns);
}

uint64_t excerpt_end(const struct excerpt *excerpt)
{
    return max_u64(min_u64(excerpt->to_ns, excerpt->facts.end_ns), excerpt_start(excerpt));
}

uint64_t excerpt_length(const struct excerpt *excerpt)
{
    return excerpt_end(excerpt) - excerpt_start(excerpt);
}

uint64_t excerpt_overlap(const struct excerpt *excerpt, const struct occurrence *occurrence)
{
    uint64_t start = max_u64(occurrence->time_ns, excerpt_start(excerpt));
    uint64_t end = min_u64(occurrence_end(occurrence), excerpt_end(excerpt));
    return end > start ? end - start : 0;
}

static bool thread_matches(const char *glob, const struct event_thread *thread)
{
    char id[24];
    if (thread->name && glob_match(glob, thread->name))
        return true;
    snprintf(id, sizeof(id), "%" PRIu64, thread->id);
    return string_equal(glob, id);
}

bool excerpt_has(const struct excerpt *excerpt, const struct occurrence *occurrence)
{
    if (occurrence->time_ns >= excerpt->to_ns ||
        (occurrence->time_ns < excerpt->from_ns && occurrence_end(occurrence) <= excerpt->from_ns))
        return false;
    return !excerpt->thread_glob ||
           (occurrence->thread && thread_matches(excerpt->thread_glob, occurrence->thread));
}

struct reading {
    const struct excerpt *excerpt;
    const struct event_query *events;
    const struct observation_query *observations;
};

static bool wants_type(void *context, const struct event_type *type)
{
    const struct event_query *query = ((const struct reading *)context)->events;
    return query->wants_type(query->context, type);
}

static struct error *pass_event(void *context, const struct event *event)
{
    const struct reading *reading = context;
    TRY(progress_check(reading->excerpt->program->options.progress));
    return excerpt_has(reading->excerpt, &event->occurrence)
               ? reading->events->visit(reading->events->context, event)
               : NULL;
}

static struct error *pass_observation(void *context, const struct observation *observation)
{
    const struct reading *reading = context;
    TRY(progress_check(reading->excerpt->program->options.progress));
    return excerpt_has(reading->excerpt, &observation->occurrence)
               ? reading->observations->visit(reading->observations->context, observation)
               : NULL;
}

// Each reading of a recording finds the same losses, which must count once.
static struct error *note_losses(const struct excerpt *excerpt, const struct partial *losses,
                                 struct error *error)
{
    if (!string_equal(excerpt->partial->cause, losses->cause))
        partial_merge(excerpt->partial, losses);
    return error;
}

struct error *excerpt_each_event(const struct excerpt *excerpt, const struct event_query *query)
{
    struct reading reading = {.excerpt = excerpt, .events = query};
    struct event_query own = {query->wants_fields, query->wants_stacks, wants_type, pass_event,
                              &reading};
    struct partial losses = {0};
    return note_losses(excerpt, &losses,
                       program_call(excerpt->program, "events", events.each_event, &own, &losses));
}

struct error *excerpt_each_observation(const struct excerpt *excerpt,
                                       const struct observation_query *query)
{
    struct reading reading = {.excerpt = excerpt, .observations = query};
    bool is_all_of_time = excerpt->from_ns == 0 && excerpt->to_ns == UINT64_MAX;
    struct observation_query own = {query->kinds, query->wants_stacks, pass_observation, &reading,
                                    query->takes_sums && is_all_of_time};
    struct partial losses = {0};
    return note_losses(
        excerpt, &losses,
        program_call(excerpt->program, "events", events.each_observation, &own, &losses));
}

struct error *excerpt_coverage(const struct excerpt *excerpt, enum observation_kind kind,
                               struct observation_coverage *coverage)
{
    *coverage = (struct observation_coverage){0};
    return program_call(excerpt->program, "events", events.coverage, kind, coverage);
}

struct error *excerpt_require(const struct excerpt *excerpt, enum observation_kind kind,
                              struct observation_coverage *coverage)
{
    TRY(excerpt_coverage(excerpt, kind, coverage));
    if (coverage->is_recorded)
        return NULL;
    if (!coverage->setting)
        return error_create(ERROR_UNSUPPORTED, "this kind of recording has no %s",
                            observation_kind_name(kind));
    return error_create(ERROR_UNSUPPORTED, "%s were not recorded%s; record with %s",
                        observation_kind_name(kind),
                        coverage->may_be_quiet ? ", if there were any" : "", coverage->setting);
}

struct error *excerpt_list_lacks(const struct excerpt *excerpt, struct text *lines)
{
    for (enum observation_kind kind = 0; kind < OBSERVATION_KINDS; kind++) {
        struct observation_coverage coverage;
        TRY(excerpt_coverage(excerpt, kind, &coverage));
        if (!coverage.is_recorded && coverage.setting)
            text_format(lines, "%s%s; record with %s\n", observation_kind_name(kind),
                        coverage.may_be_quiet ? ", if there were any" : "", coverage.setting);
    }
    return text_check(lines);
}

void text_append_coverage(struct text *text, enum observation_kind kind,
                          const struct observation_coverage *coverage)
{
    const char *name = observation_kind_name(kind);
    if (!coverage->is_recorded) {
        text_format(text, "%sNo %s were recorded.", text->length ? " " : "", name);
        return;
    }
    if (coverage->threshold_ns) {
        text_format(text, "%sOnly %s of ", text->length ? " " : "", name);
        text_append_duration(text, coverage->threshold_ns);
        text_append(text, " or more were recorded.");
    }
    if (coverage->caveat)
        text_format(text, "%s%s", text->length ? " " : "", coverage->caveat);
}

const char *observation_kind_name(enum observation_kind kind)
{
    static const char *const names[OBSERVATION_KINDS] = {
        [OBSERVED_RUNNING] = "samples of running threads",
        [OBSERVED_WALL] = "samples of all threads",
        [OBSERVED_ALLOCATION] = "samples of allocation",
        [OBSERVED_SURVIVOR] = "samples of surviving objects",
        [OBSERVED_LOCK_WAIT] = "waits for locks",
        [OBSERVED_OTHER_WAIT] = "sleeps and other waits",
        [OBSERVED_IO] = "reads and writes",
        [OBSERVED_COLLECTION] = "collections",
        [OBSERVED_PAUSE] = "pauses",
        [OBSERVED_EXCEPTION] = "exceptions",
        [OBSERVED_CLASS_LOAD] = "loads of classes",
        [OBSERVED_CODE_CACHE_FULL] = "reports of a full code cache",
        [OBSERVED_COUNTER] = "counters",
    };
    return names[kind];
}
