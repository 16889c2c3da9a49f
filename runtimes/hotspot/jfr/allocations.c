// JFR has three events of allocation. Two are written whenever a thread takes a new buffer or goes
// round its own, and together account for nearly every byte. The third is a throttled sample of
// those two, whose weight is all that its thread has allocated since its previous one.
//
// An observation's `detail` says why its bytes may be those of other code. One that has a `detail`
// and no type is of bytes that no sample stands for.

#include "runtimes/hotspot/jfr/observer.h"
#include "runtimes/hotspot/jfr/sums.h"

enum {
    SMALLEST_OBJECT = 16,
    DEFAULT_PROFILER_INTERVAL = (1 << 19) - 1,
    MOST_CARRIERS = 1 << 12,
    BURST_RATIO = 8, // A sample so many times as heavy as those before it has a burst's bytes.
};

#define AFTER_BURST                                                                                \
    "JFR's throttle held samples back, and gave their bytes to a later one; record with "          \
    "jdk.ObjectAllocationSample#throttle=off"
#define NEVER_SAMPLED "the JVM counted more bytes than its samples stand for"

// An account sets a thread's samples against the JVM's count of its bytes.
struct account {
    struct event_thread thread;
    uint64_t baseline; // It had allocated so much when the recording began.
    uint64_t counted;  // This is the JVM's latest count.
    uint64_t counted_ns;
    uint64_t sampled;
    uint64_t sampled_ns;
    uint64_t usual_weight; // This is the heaviest sample, halved for each one since.
    uint64_t last_stack;
};

// A thread's first sample also has what it allocated before the recording began. Events are not in
// the order of time, so the earliest of a chunk is held back until its end, and trimmed then.
struct first_sample {
    struct first_sample *next;
    uint64_t java_id;
    struct account *account;
    bool is_past; // The thread has had its first sample in an earlier chunk.
    size_t offset;
    const struct jfr_class *class;
    uint64_t ticks;
    uint64_t weight;
    uint64_t heaviest_other;
    uint64_t latest_ticks;
};

struct baseline {
    uint64_t allocated;
};

struct allocating {
    const struct jfr_observer *observer;
    struct arena arena;

    // The JVM says how much each thread had allocated when a chunk began.
    uint64_t baseline_ns;
    struct map baselines; // The keys are Java's ids of threads, here and in the other maps.
    VECTOR(struct baseline) carriers;

    struct map sampled; // These threads have had their first sample.
    uint64_t previous_end_ns;
    struct first_sample *held;
    double other_bytes;
    uint64_t other_samples;

    struct jfr_sums sums; // They have no room unless the query takes sums.

    struct map accounts;
    bool is_throttled;
    bool lacks_accounts; // There is a gap, or a chunk of async-profiler's.
};

static void allocating_deinit(struct allocating *allocating)
{
    map_deinit(&allocating->baselines);
    map_deinit(&allocating->sampled);
    map_deinit(&allocating->accounts);
    jfr_sums_deinit(&allocating->sums);
    vector_deinit(&allocating->carriers);
    arena_deinit(&allocating->arena);
}

static struct error *give_sample(const struct jfr_observer *observer, struct jfr_reader *reader,
                                 const struct jfr_record *event, double bytes, uint32_t merged,
                                 bool is_doubtful)
{
    struct observation sample = {.kind = OBSERVED_ALLOCATION,
                                 .subject = jfr_text(reader, event, M_objectClass),
                                 .amount = bytes,
                                 .merged = merged};
    sample.detail = is_doubtful && sample.subject ? AFTER_BURST : NULL;
    return jfr_give_for(observer, reader, event, &sample);
}

static struct error *give_sums(struct allocating *allocating, struct jfr_reader *reader)
{
    for (size_t i = 0; i < allocating->sums.count; i++) {
        const struct jfr_sum *sum = &allocating->sums.items[i];
        struct jfr_record event;
        if (jfr_read_record(reader, sum->class, sum->offset, &event))
            TRY(give_sample(allocating->observer, reader, &event, sum->bytes, sum->merged, false));
    }
    jfr_sums_empty(&allocating->sums);
    return NULL;
}

static inline __attribute__((always_inline)) struct error *
give_allocation(struct allocating *allocating, struct jfr_reader *reader,
                const struct jfr_record *event, uint64_t bytes, bool is_doubtful)
{
    if (allocating->sums.items && !is_doubtful && jfr_sums_add(&allocating->sums, event, bytes))
        return NULL;
    if (allocating->sums.count == JFR_MOST_SUMS)
        TRY(give_sums(allocating, reader));
    return give_sample(allocating->observer, reader, event, (double)bytes, 0, is_doubtful);
}

static struct error *find_account(struct allocating *allocating, uint64_t java_id,
                                  struct account **result)
{
    *result = map_get(&allocating->accounts, java_id);
    if (*result)
        return NULL;
    const struct baseline *baseline = map_get(&allocating->baselines, java_id);
    *result = ALLOCATED(arena_new(&allocating->arena, struct account, 1));
    (*result)->baseline = baseline ? baseline->allocated : 0;
    return map_put(&allocating->accounts, java_id, *result);
}

static bool is_carrier(struct jfr_reader *reader, const struct jfr_record *count)
{
    struct jfr_record thread;
    return jfr_follow(reader, count, M_thread, &thread) &&
           jfr_text_matches(reader, &thread, M_group, "CarrierThreads");
}

// A carrier has no account, since its samples name its virtual threads.
static struct error *note_count(struct allocating *allocating, struct jfr_reader *reader,
                                const struct jfr_record *event)
{
    const struct jfr_thread *thread = jfr_thread(reader, event, M_thread);
    if (!thread || is_carrier(reader, event))
        return NULL;
    struct account *account;
    TRY(find_account(allocating, thread->java_id, &account));
    account->counted = max_u64(account->counted, jfr_amount(event, M_allocated));
    account->counted_ns = max_u64(account->counted_ns, jfr_time(reader, event, M_startTime));
    account->thread.id = thread->shown.id;
    return jfr_intern(allocating->observer->recording, thread->shown.name, &account->thread.name);
}

// These bytes have no time of their own, so they last from the thread's last sample to its count.
static struct error *give_unsampled(const struct allocating *allocating)
{
    size_t place = 0;
    for (const struct account *each; (each = map_next(&allocating->accounts, &place));) {
        uint64_t known = each->baseline + each->sampled;
        uint64_t from_ns = max_u64(each->sampled_ns, allocating->baseline_ns);
        if (each->counted <= known || each->counted_ns <= from_ns)
            continue;
        struct observation rest = {
            .kind = OBSERVED_ALLOCATION,
            .occurrence = {.time_ns = from_ns,
                           .duration_ns = cell_count(each->counted_ns - from_ns),
                           .thread = &each->thread},
            .detail = NEVER_SAMPLED,
            .amount = (double)(each->counted - known)};
        TRY(jfr_give(allocating->observer, &rest));
    }
    return NULL;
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
    baseline->allocated = jfr_amount(event, M_allocated);
    if (allocating->carriers.count < MOST_CARRIERS && is_carrier(reader, event))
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

static struct error *give_held(struct allocating *allocating, struct jfr_reader *reader,
                               const struct first_sample *held, uint64_t bytes)
{
    struct jfr_record event;
    bool is_doubtful = allocating->is_throttled && held->heaviest_other > 0 &&
                       bytes / BURST_RATIO > held->heaviest_other;
    held->account->sampled += bytes;
    return bytes > 0 && jfr_read_record(reader, held->class, held->offset, &event)
               ? give_allocation(allocating, reader, &event, bytes, is_doubtful)
               : NULL;
}

static void note_other(struct allocating *allocating, struct first_sample *first, uint64_t weight)
{
    first->heaviest_other = max_u64(first->heaviest_other, weight);
    allocating->other_bytes += (double)weight;
    allocating->other_samples++;
}

// Whatever came between two samples of one stack was most likely of that stack too.
static bool follows_burst(struct account *account, uint64_t weight, uint64_t stack)
{
    bool follows = account->usual_weight > 0 && weight / BURST_RATIO > account->usual_weight &&
                   stack != account->last_stack;
    account->usual_weight = max_u64(weight, account->usual_weight / 2);
    account->last_stack = stack;
    return follows;
}

static struct error *observe_sample(struct allocating *allocating, struct jfr_reader *reader,
                                    const struct jfr_record *event)
{
    struct jfr_thread *thread = jfr_thread(reader, event, M_eventThread);
    uint64_t weight = jfr_amount(event, M_weight);
    uint64_t ticks = jfr_number(event, M_startTime);
    if (!thread || thread->shown.is_virtual)
        return give_allocation(allocating, reader, event,
                               thread ? trim_for_carrier(allocating, weight) : weight, false);
    struct first_sample *first = thread->first_sample;
    if (UNLIKELY(!first)) {
        first = thread->first_sample = ALLOCATED(arena_new(&reader->arena, struct first_sample, 1));
        *first = (struct first_sample){.next = allocating->held,
                                       .java_id = thread->java_id,
                                       .is_past = map_get(&allocating->sampled, thread->java_id)};
        TRY(find_account(allocating, thread->java_id, &first->account));
        allocating->held = first;
    }
    first->latest_ticks = max_u64(first->latest_ticks, ticks);
    if (first->is_past || (first->class && ticks >= first->ticks)) {
        note_other(allocating, first, weight);
        first->account->sampled += weight;
        return give_allocation(
            allocating, reader, event, weight,
            allocating->is_throttled &&
                follows_burst(first->account, weight, jfr_number(event, M_stackTrace)));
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
        allocating->lacks_accounts = true;
        allocating->carriers.count = 0;
    }
    allocating->lacks_accounts |= chunk->schema->is_profilers;
    allocating->previous_end_ns = chunk->end_ns;
    return NULL;
}

static struct error *give_rest_of_chunk(void *context, struct jfr_reader *reader)
{
    struct allocating *allocating = context;
    for (const struct first_sample *first = TAKE(allocating->held); first; first = first->next) {
        first->account->sampled_ns = jfr_ticks_to_time(&reader->chunk->clock, first->latest_ticks);
        if (first->is_past)
            continue;
        TRY(map_put(&allocating->sampled, first->java_id, allocating));
        TRY(give_held(allocating, reader, first, trim_first(allocating, reader, first)));
    }
    return give_sums(allocating, reader);
}

// Even these events miss bytes, as where JDK 8's first compiler takes a buffer by itself.
static struct error *observe_buffer(struct allocating *allocating, struct jfr_reader *reader,
                                    const struct jfr_record *event)
{
    struct jfr_thread *thread = jfr_thread(reader, event, M_eventThread);
    uint64_t bytes = jfr_amount(event, M_tlabSize) ?: jfr_amount(event, M_allocationSize);
    if (thread && !thread->shown.is_virtual) {
        if (UNLIKELY(!thread->account))
            TRY(find_account(allocating, thread->java_id, &thread->account));
        thread->account->sampled += bytes;
    }
    return give_allocation(allocating, reader, event, bytes, false);
}

static struct error *observe_allocation(void *context, struct jfr_reader *reader,
                                        const struct jfr_record *event)
{
    struct allocating *allocating = context;
    if (UNLIKELY(event->class->role == ROLE_THREAD_ALLOCATED))
        return note_count(allocating, reader, event);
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
    return observe_buffer(allocating, reader, event);
}

struct error *jfr_observe_allocations(const struct jfr_observer *observer)
{
    const struct jfr_survey *survey = observer->recording->survey;
    CLEANUP(allocating_deinit)
    struct allocating allocating = {.observer = observer,
                                    .is_throttled =
                                        survey->settings[ROLE_ALLOCATION_SAMPLE].is_throttled};
    struct jfr_walk baselines = {.roles = ROLES(THREAD_ALLOCATED),
                                 .most_chunks = 1,
                                 .skips_stacks = true,
                                 .visit = note_baseline,
                                 .context = &allocating};
    if (survey->roles & ROLES(THREAD_ALLOCATED))
        TRY(jfr_walk(observer->recording, &baselines, &(struct partial){0}));
    vector_sort_by_key(&allocating.carriers);
    if (observer->query->takes_sums)
        TRY(jfr_sums_init(&allocating.sums));
    struct jfr_walk walk = {.roles =
                                jfr_observed_roles(OBSERVED_ALLOCATION) | ROLES(THREAD_ALLOCATED),
                            .begin_chunk = note_gap,
                            .visit = observe_allocation,
                            .end_chunk = give_rest_of_chunk,
                            .context = &allocating};
    TRY(jfr_walk(observer->recording, &walk, observer->partial));
    return allocating.baseline_ns && !allocating.lacks_accounts ? give_unsampled(&allocating)
                                                                : NULL;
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
