// JFR has three events of allocation. Two are written whenever a thread takes a new buffer or goes
// round its own, and together account for every byte. The third is a throttled sample of those two,
// whose weight is all that its thread has allocated since its previous one.

#include "runtimes/hotspot/jfr/observer.h"

enum {
    SMALLEST_OBJECT = 16,
    DEFAULT_PROFILER_INTERVAL = (1 << 19) - 1,
    MOST_CARRIERS = 1 << 12,
};

// A thread's first sample also has what it allocated before the recording began. Events are not in
// the order of time, so the earliest of a chunk is held back until its end, and trimmed then.
struct first_sample {
    struct first_sample *next;
    uint64_t java_id;
    bool is_past; // The thread has had its first sample in an earlier chunk.
    size_t offset;
    const struct jfr_class *class;
    uint64_t ticks;
    uint64_t weight;
    uint64_t heaviest_other;
};

struct baseline {
    uint64_t allocated;
};

struct allocating {
    const struct jfr_observer *observer;
    struct arena arena;

    // The JVM says how much each thread had allocated when a chunk began.
    uint64_t baseline_ns;
    struct map baselines; // The keys are Java's ids of threads.
    VECTOR(struct baseline) carriers;

    struct map sampled; // These threads have had their first sample.
    uint64_t previous_end_ns;
    struct first_sample *held;
    double other_bytes;
    uint64_t other_samples;
};

static void allocating_deinit(struct allocating *allocating)
{
    map_deinit(&allocating->baselines);
    map_deinit(&allocating->sampled);
    vector_deinit(&allocating->carriers);
    arena_deinit(&allocating->arena);
}

static struct error *give_allocation(const struct jfr_observer *observer, struct jfr_reader *reader,
                                     const struct jfr_record *event, uint64_t bytes)
{
    struct observation sample = {.kind = OBSERVED_ALLOCATION,
                                 .subject = jfr_text(reader, event, M_objectClass),
                                 .amount = (double)bytes};
    return jfr_give_for(observer, reader, event, &sample);
}

// All events of one round have the same time, and only the earliest round is kept.
static struct error *note_baseline(void *context, struct jfr_reader *reader,
                                   const struct jfr_record *event)
{
    struct allocating *allocating = context;
    const struct jfr_thread *thread = jfr_thread(reader, event, M_thread);
    uint64_t time_ns = jfr_time(reader, event, M_startTime);
    if (!thread || (allocating->baseline_ns && time_ns > allocating->baseline_ns))
        return NULL;
    if (time_ns != allocating->baseline_ns) {
        map_deinit(&allocating->baselines);
        allocating->carriers.count = 0;
        allocating->baseline_ns = time_ns;
    }
    struct baseline *baseline = ALLOCATED(arena_new(&allocating->arena, struct baseline, 1));
    struct jfr_record record;
    baseline->allocated = jfr_amount(event, M_allocated);
    if (allocating->carriers.count < MOST_CARRIERS &&
        jfr_follow(reader, event, M_thread, &record) &&
        jfr_text_matches(reader, &record, M_group, "CarrierThreads"))
        TRY(vector_push(&allocating->carriers, *baseline));
    return map_put(&allocating->baselines, thread->java_id, baseline);
}

// A virtual thread's sample has the weight of its carrier, which it does not name. So each
// carrier's baseline is taken off the first sample that is heavy enough to have it.
static uint64_t trim_for_carrier(struct allocating *allocating, uint64_t weight)
{
    struct baseline *carrier = vector_floor(&allocating->carriers, weight);
    if (!carrier)
        return weight;
    weight -= carrier->allocated;
    memmove(carrier, carrier + 1,
            (size_t)(vector_last(&allocating->carriers) - carrier) * sizeof(*carrier));
    allocating->carriers.count--;
    return weight;
}

// If a thread's baseline does not explain the weight, that is cut to what is usual.
static uint64_t trim_first(const struct allocating *allocating, const struct jfr_reader *reader,
                           const struct first_sample *first)
{
    const struct baseline *baseline = map_get(&allocating->baselines, first->java_id);
    uint64_t time_ns = jfr_ticks_to_time(&reader->chunk->clock, first->ticks);
    bool is_after_baselines = allocating->baseline_ns && time_ns >= allocating->baseline_ns;
    if (is_after_baselines && (!baseline || first->weight >= baseline->allocated))
        return first->weight - (baseline ? baseline->allocated : 0);
    double mean = allocating->other_bytes / (double)max_u64(allocating->other_samples, 1);
    return min_u64(first->weight, first->heaviest_other ?: (uint64_t)mean);
}

static struct error *give_held(const struct allocating *allocating, struct jfr_reader *reader,
                               const struct first_sample *held, uint64_t bytes)
{
    struct jfr_record event;
    return bytes > 0 && jfr_read_record(reader, held->class, held->offset, &event)
               ? give_allocation(allocating->observer, reader, &event, bytes)
               : NULL;
}

static void note_other(struct allocating *allocating, struct first_sample *first, uint64_t weight)
{
    first->heaviest_other = max_u64(first->heaviest_other, weight);
    allocating->other_bytes += (double)weight;
    allocating->other_samples++;
}

static struct error *observe_sample(struct allocating *allocating, struct jfr_reader *reader,
                                    const struct jfr_record *event)
{
    struct jfr_thread *thread = jfr_thread(reader, event, M_eventThread);
    uint64_t weight = jfr_amount(event, M_weight);
    uint64_t ticks = jfr_number(event, M_startTime);
    if (!thread || thread->shown.is_virtual)
        return give_allocation(allocating->observer, reader, event,
                               thread ? trim_for_carrier(allocating, weight) : weight);
    struct first_sample *first = thread->first_sample;
    if (UNLIKELY(!first)) {
        first = thread->first_sample = ALLOCATED(arena_new(&reader->arena, struct first_sample, 1));
        *first = (struct first_sample){.next = allocating->held,
                                       .java_id = thread->java_id,
                                       .is_past = map_get(&allocating->sampled, thread->java_id)};
        allocating->held = first;
    }
    if (first->is_past || (first->class && ticks >= first->ticks)) {
        note_other(allocating, first, weight);
        return give_allocation(allocating->observer, reader, event, weight);
    }
    if (first->class) {
        note_other(allocating, first, first->weight);
        TRY(give_held(allocating, reader, first, first->weight));
    }
    first->class = event->class;
    first->offset = event->offset;
    first->ticks = ticks;
    first->weight = weight;
    return NULL;
}

// After a gap, as between recordings that were joined, each thread has a first sample again.
static struct error *note_gap(void *context, const struct jfr_chunk *chunk, bool *visited)
{
    (void)visited;
    struct allocating *allocating = context;
    uint64_t end_ns = allocating->previous_end_ns;
    if (end_ns &&
        max_u64(end_ns, chunk->start_ns) - min_u64(end_ns, chunk->start_ns) > NS_PER_SECOND) {
        map_deinit(&allocating->sampled);
        allocating->baseline_ns = 0;
        allocating->carriers.count = 0;
    }
    allocating->previous_end_ns = chunk->end_ns;
    return NULL;
}

static struct error *give_first_samples(void *context, struct jfr_reader *reader)
{
    struct allocating *allocating = context;
    for (const struct first_sample *first = TAKE(allocating->held); first; first = first->next) {
        if (first->is_past)
            continue;
        TRY(map_put(&allocating->sampled, first->java_id, allocating));
        TRY(give_held(allocating, reader, first, trim_first(allocating, reader, first)));
    }
    return NULL;
}

static struct error *observe_allocation(void *context, struct jfr_reader *reader,
                                        const struct jfr_record *event)
{
    struct allocating *allocating = context;
    uint64_t roles = reader->chunk->roles;
    bool uses_samples = roles & ROLES(ALLOCATION_SAMPLE) &&
                        !(roles & ROLES(NEW_BUFFER) && roles & ROLES(BESIDE_BUFFER));
    bool is_sample = event->class->role == ROLE_ALLOCATION_SAMPLE;
    if (is_sample != uses_samples) {
        const struct jfr_thread *thread = jfr_thread(reader, event, M_eventThread);
        return is_sample && thread ? map_put(&allocating->sampled, thread->java_id, allocating)
                                   : NULL;
    }
    if (is_sample)
        return observe_sample(allocating, reader, event);
    return give_allocation(allocating->observer, reader, event,
                           jfr_amount(event, M_tlabSize) ?: jfr_amount(event, M_allocationSize));
}

struct error *jfr_observe_allocations(const struct jfr_observer *observer)
{
    CLEANUP(allocating_deinit) struct allocating allocating = {.observer = observer};
    struct jfr_walk baselines = {.roles = ROLES(THREAD_ALLOCATED),
                                 .most_chunks = 1,
                                 .visit = note_baseline,
                                 .context = &allocating};
    if (observer->recording->survey->roles & ROLES(ALLOCATION_SAMPLE))
        TRY(jfr_walk(observer->recording, &baselines, &(struct partial){0}));
    vector_sort_by_key(&allocating.carriers);
    struct jfr_walk walk = {.roles = jfr_observed_roles(OBSERVED_ALLOCATION),
                            .begin_chunk = note_gap,
                            .visit = observe_allocation,
                            .end_chunk = give_first_samples,
                            .context = &allocating};
    return jfr_walk(observer->recording, &walk, observer->partial);
}

// Every dump of a recording lists its old objects anew, all at one time, so only the last counts.
// They were sampled as they led to a new buffer, which is likelier for a larger one. Their own
// sizes would count that twice, so they share the heap's growth evenly.
struct surviving {
    const struct jfr_observer *observer;
    uint64_t dump_ns;
    uint64_t count;
    uint64_t least_heap; // Each sample has the heap's size after the collection before it.
    uint64_t most_heap;
    uint64_t last_summary_ns;
    uint64_t last_heap;
};

static struct error *note_old_object(void *context, struct jfr_reader *reader,
                                     const struct jfr_record *event)
{
    struct surviving *surviving = context;
    uint64_t time_ns = jfr_time(reader, event, M_startTime);
    uint64_t heap = jfr_amount(event, M_lastKnownHeapUsage);
    if (time_ns > surviving->dump_ns)
        *surviving = (struct surviving){surviving->observer, time_ns, .least_heap = heap};
    if (time_ns == surviving->dump_ns) {
        surviving->count++;
        surviving->least_heap = min_u64(surviving->least_heap, heap);
        surviving->most_heap = max_u64(surviving->most_heap, heap);
    }
    return NULL;
}

static struct error *note_heap(void *context, struct jfr_reader *reader,
                               const struct jfr_record *event)
{
    struct surviving *surviving = context;
    uint64_t time_ns = jfr_time(reader, event, M_startTime);
    if (time_ns <= surviving->dump_ns && time_ns > surviving->last_summary_ns &&
        jfr_text_matches(reader, event, M_when, "After GC")) {
        surviving->last_summary_ns = time_ns;
        surviving->last_heap = jfr_amount(event, M_heapUsed);
    }
    return NULL;
}

static struct error *observe_survivor(void *context, struct jfr_reader *reader,
                                      const struct jfr_record *event)
{
    const struct surviving *surviving = context;
    const struct jfr_observer *observer = surviving->observer;
    struct observation survivor = {.kind = OBSERVED_SURVIVOR};
    struct jfr_record object;
    if (event->class->role == ROLE_LIVE_OBJECT) {
        uint64_t interval = observer->recording->survey->profiler.allocation_interval;
        survivor.subject = jfr_text(reader, event, M_objectClass);
        survivor.amount = (double)max_u64(jfr_amount(event, M_allocationSize),
                                          interval ?: DEFAULT_PROFILER_INTERVAL);
    } else if (jfr_time(reader, event, M_startTime) == surviving->dump_ns) {
        uint64_t heap = surviving->last_heap ?: surviving->most_heap;
        uint64_t growth = heap - min_u64(heap, surviving->least_heap);
        if (jfr_follow(reader, event, M_object, &object))
            survivor.subject = jfr_text(reader, &object, M_type);
        survivor.amount = (double)max_u64(growth / max_u64(surviving->count, 1),
                                          jfr_amount(event, M_objectSize) ?: SMALLEST_OBJECT);
    } else {
        return NULL;
    }
    jfr_read_occurrence(reader, event, observer->query->wants_stacks, &survivor.occurrence);
    survivor.occurrence.time_ns = jfr_time(reader, event, M_allocationTime);
    survivor.occurrence.duration_ns = cell_unknown();
    return jfr_give(observer, &survivor);
}

struct error *jfr_observe_survivors(const struct jfr_observer *observer)
{
    struct jfr_recording *recording = observer->recording;
    struct surviving surviving = {.observer = observer};
    struct jfr_walk dumps = {
        .roles = ROLES(OLD_OBJECT), .visit = note_old_object, .context = &surviving};
    struct jfr_walk heap = {
        .roles = ROLES(HEAP_SUMMARY), .visit = note_heap, .context = &surviving};
    TRY(jfr_walk(recording, &dumps, &(struct partial){0}));
    if (surviving.count > 0)
        TRY(jfr_walk(recording, &heap, &(struct partial){0}));
    // With --jfrsync a recording has both kinds, and async-profiler's have true weights.
    bool has_profilers = recording->survey->roles & ROLES(LIVE_OBJECT);
    struct jfr_walk walk = {.roles = has_profilers ? ROLES(LIVE_OBJECT) : ROLES(OLD_OBJECT),
                            .visit = observe_survivor,
                            .context = &surviving};
    return jfr_walk(recording, &walk, observer->partial);
}
