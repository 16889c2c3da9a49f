// This file runs an observer, and follows the kinds that need just one event.

#include "runtimes/dotnet/recording/observer.h"

#include <inttypes.h>

#include "runtimes/dotnet/recording/spelling.h"

#define BIT(kind) (1U << (kind))
#define SAMPLES (BIT(OBSERVED_RUNNING) | BIT(OBSERVED_WALL))

enum {
    MOST_THREADS = 1 << 18,
    IN_MANAGED_CODE = 2, // This is a type of sample.
};

static void observer_deinit(struct observer *observer)
{
    size_t place = 0;
    for (struct observed_thread *thread; (thread = map_next(&observer->threads, &place));) {
        text_deinit(&thread->contention.stack);
        text_deinit(&thread->wait.stack);
        text_deinit(&thread->load.stack);
        free((char *)thread->thread.name);
        free(thread);
    }
    map_deinit(&observer->threads);
    payload_values_deinit(&observer->values);
    named_stack_deinit(&observer->named);
    text_deinit(&observer->spelt);
    collection_state_deinit(&observer->collections);
    survivor_state_deinit(&observer->survivors);
    counter_state_deinit(&observer->counters);
}

struct error *observer_decode(struct observer *observer)
{
    const struct recorded_event *event = observer->event;
    return payload_decode(&event->type->schema, event->raw->payload, &observer->values);
}

struct error *observer_thread(struct observer *observer, struct observed_thread **thread)
{
    const struct nettrace_event *raw = observer->event->raw;
    if ((*thread = map_get(&observer->threads, raw->thread)))
        return NULL;
    if (observer->threads.count == MOST_THREADS)
        return error_create(ERROR_REFUSED,
                            "the recording has more than %d threads, which is the limit",
                            MOST_THREADS);
    AUTO_FREE struct observed_thread *added = ALLOCATED(calloc(1, sizeof(*added)));
    TRY(map_put(&observer->threads, raw->thread, added));
    *thread = TAKE(added);
    struct event_thread shown = recording_thread(observer->recording, raw);
    (*thread)->thread.id = shown.id;
    (*thread)->thread.name = shown.name ? ALLOCATED(strdup(shown.name)) : NULL;
    return NULL;
}

// Native AOT has this word where a name should be.
const char *observer_spell(struct observer *observer, const char *type)
{
    if (!type || !*type || string_equal(type, "NULL"))
        return "[unknown type]";
    text_truncate(&observer->spelt, 0);
    text_append_recorded_type(&observer->spelt, type);
    return text_string(&observer->spelt);
}

struct error *observer_emit(struct observer *observer, struct observation observation,
                            const struct observed_thread *thread, struct bytes stack)
{
    if (!observer_wants(observer, observation.kind))
        return NULL;
    observation.occurrence.thread = thread && thread->thread.id ? &thread->thread : NULL;
    if (observer->query->wants_stacks && stack.size) {
        TRY(method_map_name(&observer->recording->code, stack, observation.occurrence.time_ns,
                            &observer->named));
        struct event_stack *named = &observer->named.stack;
        size_t hidden = observation.kind == OBSERVED_LOCK_WAIT ? observer->named.lock_frames
                                                               : observer->named.incidental_frames;
        hidden = min_u64(hidden, named->count - 1);
        named->id += hidden;
        named->frames += hidden;
        named->count -= hidden;
        observation.occurrence.stack = named;
    }
    return observer->query->visit(observer->query->context, &observation);
}

static struct error *emit_here(struct observer *observer, struct observation observation)
{
    struct observed_thread *thread;
    TRY(observer_thread(observer, &thread));
    observation.occurrence.time_ns = observer->event->time_ns;
    return observer_emit(observer, observation, thread, observer->event->raw->stack);
}

// The sampler sleeps for its period, and then has to stop all threads, so rounds are further apart.
static void begin_round(struct observer *observer)
{
    struct sampler_rounds *rounds = &observer->rounds;
    uint64_t now_ns = observer->event->time_ns;
    uint64_t paused_ns = observer->collections.paused_ns;
    uint64_t nominal_ns = observer->recording->header.sampling_period_ns ?: NS_PER_MS;
    uint64_t period_ns = rounds->began_ns ? now_ns - min_u64(rounds->began_ns, now_ns) : nominal_ns;
    *rounds =
        (struct sampler_rounds){rounds->number + 1, now_ns, period_ns, paused_ns,
                                period_ns - min_u64(paused_ns - rounds->paused_ns, period_ns)};
}

static struct error *observe_sample(struct observer *observer)
{
    struct sampler_rounds *rounds = &observer->rounds;
    struct observed_thread *thread;
    struct bytes stack = observer->event->raw->stack;
    TRY(observer_thread(observer, &thread));
    if (!rounds->began_ns || thread->round == rounds->number)
        begin_round(observer);
    thread->round = rounds->number;
    struct cursor payload = cursor_at(observer->event->raw->payload, 0);
    struct observation wall = {OBSERVED_WALL, .amount = (double)rounds->period_ns};
    if (cursor_unsigned(&payload, sizeof(uint32_t)) == IN_MANAGED_CODE) {
        TRY(emit_here(observer, (struct observation){OBSERVED_RUNNING,
                                                     .amount = (double)rounds->unpaused_ns}));
    } else if (observer_wants(observer, OBSERVED_WALL)) {
        uint64_t unnamed = observer->named.unnamed;
        TRY(method_map_name(&observer->recording->code, stack, observer->event->time_ns,
                            &observer->named));
        observer->named.unnamed = unnamed;
        wall.subject = observer->named.lock ?: observer->named.wait ?: observer->recording->is_native_aot ? NULL : "native code or a wait";
    }
    return emit_here(observer, wall);
}

// A recording may have both samples and ticks, which tell of the same bytes.
struct error *observer_read_allocation(struct observer *observer, struct observation *observation,
                                       bool *is_sample)
{
    const struct payload_values *values = &observer->values;
    bool has_samples = observer->recording->counts[EVENT_ALLOCATION_SAMPLED];
    *is_sample =
        observed_kind(observer) == (has_samples ? EVENT_ALLOCATION_SAMPLED : EVENT_ALLOCATION_TICK);
    if (!*is_sample)
        return NULL;
    TRY(observer_decode(observer));
    uint64_t weight = has_samples ? sampled_object_weight(payload_number(values, "ObjectSize"))
                                  : payload_number(values, "AllocationAmount64")
                                        ?: payload_number(values, "AllocationAmount");
    *observation = (struct observation){OBSERVED_ALLOCATION,
                                        {.time_ns = observer->event->time_ns},
                                        observer_spell(observer, payload_text(values, "TypeName")),
                                        .amount = (double)weight};
    return NULL;
}

static struct error *observe_single(struct observer *observer)
{
    enum known_event known = observed_kind(observer);
    if (known == EVENT_SAMPLE && observer->query->kinds & SAMPLES &&
        observer->recording->has_sampled_stacks)
        return observe_sample(observer);
    if (known == EVENT_EXCEPTION && observer_wants(observer, OBSERVED_EXCEPTION)) {
        TRY(observer_decode(observer));
        const char *type = payload_text(&observer->values, "ExceptionType");
        const char *message = payload_text(&observer->values, "ExceptionMessage");
        return emit_here(observer, (struct observation){OBSERVED_EXCEPTION,
                                                        .subject = observer_spell(observer, type),
                                                        .detail = message});
    }
    struct observation allocation;
    bool is_sample = false;
    if (observer_wants(observer, OBSERVED_ALLOCATION))
        TRY(observer_read_allocation(observer, &allocation, &is_sample));
    return is_sample ? emit_here(observer, allocation) : NULL;
}

static const struct {
    unsigned kinds;
    struct error *(*observe)(struct observer *observer);
    struct error *(*finish)(struct observer *observer);
} followers[] = {
    {BIT(OBSERVED_COLLECTION) | BIT(OBSERVED_PAUSE) | BIT(OBSERVED_RUNNING), observe_collections,
     finish_collections},
    {SAMPLES | BIT(OBSERVED_ALLOCATION) | BIT(OBSERVED_EXCEPTION), observe_single, NULL},
    {BIT(OBSERVED_LOCK_WAIT) | BIT(OBSERVED_OTHER_WAIT) | BIT(OBSERVED_CLASS_LOAD), observe_waits,
     finish_waits},
    {BIT(OBSERVED_SURVIVOR), observe_survivors, finish_survivors},
    {BIT(OBSERVED_COUNTER), observe_counters, NULL},
};

static struct error *observe_event(void *context, const struct recorded_event *event)
{
    struct observer *observer = context;
    if (!recording_is_about(observer->recording, event->raw))
        return NULL;
    observer->event = event;
    // The samples after a loss must not stand for the time of those that are missing.
    if (!event->type)
        observer->rounds.began_ns = 0;
    array_each (follower, followers) {
        if (observer->query->kinds & follower->kinds)
            TRY(follower->observe(observer));
    }
    return NULL;
}

static struct error *observe_all(struct observer *observer)
{
    TRY(recording_read(observer->recording, observe_event, observer));
    observer->event = NULL;
    array_each (follower, followers) {
        if (follower->finish && observer->query->kinds & follower->kinds)
            TRY(follower->finish(observer));
    }
    return NULL;
}

struct error *recording_each_observation(void *instance, const struct observation_query *query,
                                         struct partial *partial)
{
    struct recording *recording = instance;
    struct partial own = {0};
    CLEANUP(observer_deinit)
    struct observer observer = {.recording = recording, .query = query, .partial = &own};
    struct error *error = observe_all(&observer);
    recording_add_omissions(recording, &observer.named, partial);
    partial_merge(partial, &own);
    if (recording->has_other_processes)
        partial_add(partial, 0, 0,
                    "the recording is of several processes, and this is of %" PRIu64 " alone",
                    recording->facts.pid);
    return error;
}
