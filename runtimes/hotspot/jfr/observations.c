#include "runtimes/hotspot/jfr/observations.h"

#include <inttypes.h>

#include "runtimes/hotspot/jfr/throttles.h"

#define DEFAULT_JFR_PERIOD (20 * NS_PER_MS)
#define DEFAULT_PROFILER_PERIOD (10 * NS_PER_MS)
#define DEFAULT_WALL_PERIOD (50 * NS_PER_MS)

#define CONCURRENT "java.util.concurrent."

uint64_t jfr_observed_roles(enum observation_kind kind)
{
    static const uint64_t roles[OBSERVATION_KINDS] = {
        [OBSERVED_RUNNING] =
            ROLES(EXECUTION_SAMPLE) | ROLES(CPU_TIME_SAMPLE) | ROLES(CPU_TIME_LOST),
        [OBSERVED_WALL] = ROLES(EXECUTION_SAMPLE) | ROLES(WALL_SAMPLE),
        [OBSERVED_ALLOCATION] = ROLES(ALLOCATION_SAMPLE) | ROLES(NEW_BUFFER) | ROLES(BESIDE_BUFFER),
        [OBSERVED_SURVIVOR] = ROLES(OLD_OBJECT) | ROLES(LIVE_OBJECT),
        [OBSERVED_LOCK_WAIT] = ROLES(MONITOR_ENTER) | ROLES(PARK) | ROLES(NATIVE_LOCK),
        [OBSERVED_OTHER_WAIT] =
            ROLES(PARK) | ROLES(SLEEP) | ROLES(MONITOR_WAIT) | ROLES(ALLOCATION_STALL),
        [OBSERVED_IO] = ROLES(FILE_READ) | ROLES(FILE_WRITE) | ROLES(FILE_FORCE) |
                        ROLES(SOCKET_READ) | ROLES(SOCKET_WRITE),
        [OBSERVED_COLLECTION] = ROLES(COLLECTION) | ROLES(G1_COLLECTION) | ROLES(HEAP_SUMMARY) |
                                ROLES(G1_SUMMARY) | ROLES(PARALLEL_SUMMARY),
        [OBSERVED_PAUSE] = ROLES(COLLECTION) | ROLES(COLLECTOR_PAUSE) | ROLES(SAFEPOINT_BEGIN) |
                           ROLES(SAFEPOINT_END) | ROLES(OPERATION),
        [OBSERVED_EXCEPTION] = ROLES(EXCEPTION) | ROLES(ERROR) | ROLES(EXCEPTION_COUNT),
        [OBSERVED_CLASS_LOAD] = ROLES(CLASS_LOAD),
        [OBSERVED_CODE_CACHE_FULL] = ROLES(CODE_CACHE_FULL),
        [OBSERVED_COUNTER] = ROLES(CPU_LOAD) | ROLES(HEAP_SUMMARY) | ROLES(HEAP_USAGE) |
                             ROLES(EXCEPTION_COUNT) | ROLES(THREAD_COUNT) | ROLES(RESIDENT),
    };
    return roles[kind];
}

struct observing {
    const struct jfr_observer *observer;

    uint64_t cpu_period_ns; // This is that of the latest sample of CPU time.
    uint64_t lost_samples;
    bool has_assumed_period;

    struct map errors; // These are the names of the classes that jdk.JavaErrorThrow has reported.
    uint64_t throws;   // So many events of either kind have been seen.
    struct cell fewest_thrown;
    uint64_t most_thrown;
    uint64_t first_count_ns; // The JVM's counts of exceptions cover this span.
    uint64_t last_count_ns;
    struct jfr_throttle_log throttles;
};

static void observing_deinit(struct observing *observing)
{
    map_deinit(&observing->errors);
    jfr_throttle_log_deinit(&observing->throttles);
}

// async-profiler gives a state to the samples of `wall`, and STATE_DEFAULT to those of `cpu`.
static struct error *observe_profiler_sample(const struct jfr_observer *observer,
                                             struct jfr_reader *reader,
                                             const struct jfr_record *event)
{
    const struct jfr_profiler *profiler = &observer->recording->survey->profiler;
    bool is_wall = event->class->role == ROLE_WALL_SAMPLE ||
                   (profiler->has_wall &&
                    !string_equal(jfr_text(reader, event, M_state) ?: "", "STATE_DEFAULT"));
    struct observation sample = {.kind = is_wall ? OBSERVED_WALL : OBSERVED_RUNNING};
    if (!jfr_wants(observer, sample.kind) || (!is_wall && !profiler->has_cpu))
        return NULL;
    bool has_own_interval = profiler->has_cpu || profiler->counts_other_events;
    uint64_t wall_period = profiler->wall_interval_ns
                               ?: has_own_interval ? 0
                                                   : profiler->interval_ns;
    uint64_t period = is_wall ? wall_period ?: DEFAULT_WALL_PERIOD
                              : profiler->interval_ns ?: DEFAULT_PROFILER_PERIOD;
    sample.amount = (double)period * (double)(jfr_amount(event, M_samples) ?: 1);
    jfr_read_occurrence(reader, event, observer->query->wants_stacks, &sample.occurrence);
    if (jfr_amount(event, M_timeSpan))
        sample.occurrence.duration_ns = cell_count(jfr_span(reader, event, M_timeSpan));
    return jfr_give(observer, &sample);
}

// JDK 25 can sample by CPU time as well as by the clock, and the better of the two is taken.
static struct error *observe_sample(struct observing *observing, struct jfr_reader *reader,
                                    const struct jfr_record *event)
{
    const struct jfr_observer *observer = observing->observer;
    if (reader->chunk->schema->is_profilers)
        return observe_profiler_sample(observer, reader, event);
    if (!jfr_wants(observer, OBSERVED_RUNNING) || reader->chunk->roles & ROLES(CPU_TIME_SAMPLE))
        return NULL;
    const struct jfr_survey *survey = observer->recording->survey;
    const struct jfr_period *period =
        vector_floor(&survey->periods, jfr_time(reader, event, M_startTime))
            ?: survey->periods.items;
    observing->has_assumed_period |= !period;
    return jfr_give_for(
        observer, reader, event,
        &(struct observation){.kind = OBSERVED_RUNNING,
                              .amount = (double)(period ? period->period_ns : DEFAULT_JFR_PERIOD)});
}

static struct error *observe_cpu_time(struct observing *observing, struct jfr_reader *reader,
                                      const struct jfr_record *event)
{
    uint64_t lost = jfr_amount(event, M_lostSamples);
    observing->lost_samples += lost;
    if (event->class->role == ROLE_CPU_TIME_SAMPLE)
        observing->cpu_period_ns = jfr_span(reader, event, M_samplingPeriod);
    double amount = (double)observing->cpu_period_ns * (double)(lost ?: 1);
    return jfr_give_for(observing->observer, reader, event,
                        &(struct observation){.kind = OBSERVED_RUNNING, .amount = amount});
}

// This gives the observation without so many of its innermost frames, unless that leaves none.
static struct error *give_without(const struct jfr_observer *observer,
                                  struct observation *observation, size_t inner)
{
    const struct event_stack *whole = observation->occurrence.stack;
    if (!whole || inner == 0 || inner >= whole->count)
        return jfr_give(observer, observation);
    struct observation shorter = *observation;
    struct event_stack stack = {.id = hash_number(whole->id) + inner,
                                .frames = whole->frames + inner,
                                .count = whole->count - inner,
                                .is_truncated = whole->is_truncated};
    shorter.occurrence.stack = &stack;
    return jfr_give(observer, &shorter);
}

static size_t count_frames_of_lock(const struct event_stack *stack)
{
    size_t count = 0;
    for (; stack && count < stack->count; count++) {
        const char *function = stack->frames[count].source.function;
        if (!string_starts_with(function, CONCURRENT "locks.") &&
            !string_starts_with(function, CONCURRENT "Semaphore") &&
            !(stack->frames[count].source.is_library && strstr(function, ".park")))
            break;
    }
    return count;
}

// A parked thread names the object that blocks it.
static void classify_park(struct observation *wait)
{
    static const struct {
        const char *blocker;
        enum observation_kind kind;
        const char *subject;
    } parks[] = {
        {CONCURRENT "locks.ReentrantLock$*", OBSERVED_LOCK_WAIT, "ReentrantLock"},
        {CONCURRENT "locks.ReentrantReadWriteLock$*", OBSERVED_LOCK_WAIT, "ReentrantReadWriteLock"},
        {CONCURRENT "locks.StampedLock", OBSERVED_LOCK_WAIT, "StampedLock"},
        {CONCURRENT "Semaphore$*", OBSERVED_LOCK_WAIT, "Semaphore"},
        {CONCURRENT "locks.*$ConditionObject", OBSERVED_OTHER_WAIT, "condition"},
        {CONCURRENT "CountDownLatch$*", OBSERVED_OTHER_WAIT, "latch"},
        {CONCURRENT "*Future*", OBSERVED_OTHER_WAIT, "task"},
        {"*", OBSERVED_OTHER_WAIT, "park"},
    };
    size_t row = 0;
    while (!glob_match(parks[row].blocker, wait->detail ?: ""))
        row++;
    wait->kind = parks[row].kind;
    wait->subject = parks[row].subject;
}

static struct error *observe_wait(const struct jfr_observer *observer, struct jfr_reader *reader,
                                  const struct jfr_record *event)
{
    static const char *const subjects[ROLE_COUNT] = {
        [ROLE_MONITOR_ENTER] = "monitor",   [ROLE_NATIVE_LOCK] = "native mutex",
        [ROLE_MONITOR_WAIT] = "condition",  [ROLE_SLEEP] = "sleep",
        [ROLE_ALLOCATION_STALL] = "memory",
    };
    enum jfr_role role = event->class->role;
    const struct jfr_thread *holder = jfr_thread(reader, event, M_previousOwner);
    struct observation wait = {
        .kind = role == ROLE_MONITOR_ENTER || role == ROLE_NATIVE_LOCK ? OBSERVED_LOCK_WAIT
                                                                       : OBSERVED_OTHER_WAIT,
        .subject = subjects[role],
        .detail = jfr_text(reader, event, role == ROLE_PARK ? M_parkedClass : M_monitorClass),
        .holder = holder ? &holder->shown : NULL};
    if (role == ROLE_PARK)
        classify_park(&wait);
    if (!jfr_wants(observer, wait.kind))
        return NULL;
    jfr_read_occurrence(reader, event, observer->query->wants_stacks, &wait.occurrence);
    bool is_in_lock = role == ROLE_PARK && wait.kind == OBSERVED_LOCK_WAIT;
    return give_without(observer, &wait,
                        is_in_lock ? count_frames_of_lock(wait.occurrence.stack) : 0);
}

static struct error *observe_io(const struct jfr_observer *observer, struct jfr_reader *reader,
                                const struct jfr_record *event)
{
    static const char *const subjects[ROLE_COUNT] = {
        [ROLE_FILE_READ] = "file read",       [ROLE_FILE_WRITE] = "file write",
        [ROLE_FILE_FORCE] = "file sync",      [ROLE_SOCKET_READ] = "socket read",
        [ROLE_SOCKET_WRITE] = "socket write",
    };
    AUTO_TEXT struct text peer = {0};
    struct observation io = {
        .kind = OBSERVED_IO,
        .subject = subjects[event->class->role],
        .detail = jfr_text(reader, event, M_path),
        .amount = (double)(jfr_amount(event, M_bytesRead) + jfr_amount(event, M_bytesWritten))};
    if (jfr_has(event, M_port)) {
        const char *host = jfr_text(reader, event, M_host);
        uint64_t port = jfr_amount(event, M_port);
        text_append(&peer, host && *host && port ? host : jfr_text(reader, event, M_address) ?: "");
        if (port)
            text_format(&peer, ":%" PRIu64, port);
        TRY(text_check(&peer));
        io.detail = text_string(&peer);
    }
    if (io.detail && !*io.detail)
        io.detail = NULL;
    return jfr_give_for(observer, reader, event, &io);
}

// The event is written in Throwable's constructor, which the class's own ones have led to.
static size_t count_constructors(const struct event_stack *stack, const char *class)
{
    size_t count = 0;
    size_t length = class ? strlen(class) : 0;
    for (size_t i = 0; class && stack && i < stack->count; i++) {
        const char *function = stack->frames[i].source.function;
        if (strncmp(function, class, length) == 0 && string_equal(function + length, ".<init>"))
            count = i + 1;
        else if (count > 0)
            break;
    }
    return count;
}

static struct error *note_error(void *context, struct jfr_reader *reader,
                                const struct jfr_record *event)
{
    struct observing *observing = context;
    const char *name;
    TRY(jfr_intern(observing->observer->recording, jfr_text(reader, event, M_thrownClass), &name));
    return name ? map_put_name(&observing->errors, name, observing) : NULL;
}

// An Error has its own event, and also one or two of those that any Throwable has.
static struct error *observe_exception(struct observing *observing, struct jfr_reader *reader,
                                       const struct jfr_record *event)
{
    const struct jfr_observer *observer = observing->observer;
    struct observation thrown = {.kind = OBSERVED_EXCEPTION,
                                 .subject = jfr_text(reader, event, M_thrownClass),
                                 .detail = jfr_text(reader, event, M_message)};
    observing->throws++;
    if (event->class->role == ROLE_EXCEPTION && thrown.subject &&
        map_get_name(&observing->errors, thrown.subject))
        return NULL;
    jfr_read_occurrence(reader, event, observer->query->wants_stacks, &thrown.occurrence);
    thrown.occurrence.duration_ns = cell_unknown();
    return give_without(observer, &thrown,
                        count_constructors(thrown.occurrence.stack, thrown.subject));
}

static struct error *give_counter(const struct jfr_observer *observer, struct jfr_reader *reader,
                                  const struct jfr_record *event, const char *name, double value)
{
    if (!jfr_wants(observer, OBSERVED_COUNTER))
        return NULL;
    return jfr_give(
        observer, &(struct observation){.kind = OBSERVED_COUNTER,
                                        .occurrence.time_ns = jfr_time(reader, event, M_startTime),
                                        .subject = name,
                                        .amount = value});
}

static struct error *give_amount(const struct jfr_observer *observer, struct jfr_reader *reader,
                                 const struct jfr_record *event, const char *name,
                                 enum jfr_member member)
{
    return jfr_has(event, member)
               ? give_counter(observer, reader, event, name, (double)jfr_amount(event, member))
               : NULL;
}

static struct error *observe_counter(struct observing *observing, struct jfr_reader *reader,
                                     const struct jfr_record *event)
{
    const struct jfr_observer *observer = observing->observer;
    double processors = (double)observer->recording->identity.processors;
    uint64_t thrown = jfr_amount(event, M_throwables);
    uint64_t time_ns = jfr_time(reader, event, M_startTime);
    struct jfr_record space;
    switch (event->class->role) {
    case ROLE_CPU_LOAD: // The load is a share of all of the machine's processors.
        processors *= jfr_real(event, M_jvmUser) + jfr_real(event, M_jvmSystem);
        return observer->recording->identity.processors
                   ? give_counter(observer, reader, event, RECORDED_CPU, processors)
                   : NULL;
    case ROLE_HEAP_SUMMARY:
        if (jfr_follow(reader, event, M_heapSpace, &space))
            TRY(give_counter(observer, reader, event, RECORDED_COMMITTED,
                             (double)jfr_amount(&space, M_committedSize)));
        return give_amount(observer, reader, event, RECORDED_HEAP, M_heapUsed);
    case ROLE_HEAP_USAGE:
        TRY(give_amount(observer, reader, event, RECORDED_COMMITTED, M_committed));
        return give_amount(observer, reader, event, RECORDED_HEAP, M_used);
    case ROLE_EXCEPTION_COUNT:
        if (observing->fewest_thrown.kind == CELL_UNKNOWN || thrown < observing->fewest_thrown.bits)
            observing->fewest_thrown = cell_count(thrown);
        observing->most_thrown = max_u64(observing->most_thrown, thrown);
        observing->first_count_ns = min_u64(observing->first_count_ns ?: UINT64_MAX, time_ns);
        observing->last_count_ns = max_u64(observing->last_count_ns, time_ns);
        return give_amount(observer, reader, event, RECORDED_EXCEPTIONS, M_throwables);
    case ROLE_THREAD_COUNT:
        return give_amount(observer, reader, event, RECORDED_THREADS, M_activeCount);
    default:
        return give_amount(observer, reader, event, RECORDED_RESIDENT, M_size);
    }
}

static struct error *observe_event(void *context, struct jfr_reader *reader,
                                   const struct jfr_record *event)
{
    struct observing *observing = context;
    const struct jfr_observer *observer = observing->observer;
    uint64_t role = ROLE_BIT(event->class->role);
    if (role & jfr_observed_roles(OBSERVED_WALL))
        return observe_sample(observing, reader, event);
    if (role & jfr_observed_roles(OBSERVED_RUNNING))
        return observe_cpu_time(observing, reader, event);
    if (role & jfr_observed_roles(OBSERVED_COUNTER))
        return observe_counter(observing, reader, event);
    TRY(jfr_throttle_log_add(&observing->throttles, observer->recording->survey, reader, event));
    if (role & jfr_observed_roles(OBSERVED_EXCEPTION))
        return observe_exception(observing, reader, event);
    if (role & jfr_observed_roles(OBSERVED_IO))
        return observe_io(observer, reader, event);
    if (role & ROLES(CLASS_LOAD))
        return jfr_give_for(
            observer, reader, event,
            &(struct observation){.kind = OBSERVED_CLASS_LOAD,
                                  .subject = jfr_text(reader, event, M_loadedClass),
                                  .detail = jfr_text(reader, event, M_definingClassLoader)});
    if (role & ROLES(CODE_CACHE_FULL))
        return jfr_give_for(observer, reader, event,
                            &(struct observation){
                                .kind = OBSERVED_CODE_CACHE_FULL,
                                // A cache that is all one part has this for its name.
                                .subject = jfr_text_matches(reader, event, M_codeBlobType, "Unused")
                                               ? NULL
                                               : jfr_text(reader, event, M_codeBlobType)});
    return observe_wait(observer, reader, event);
}

static void report_omissions(struct observing *observing)
{
    const struct jfr_observer *observer = observing->observer;
    uint64_t counted = observing->most_thrown - observing->fewest_thrown.bits;
    if (observing->lost_samples > 0)
        partial_add(observer->partial, 0, 0,
                    "the JVM lost %" PRIu64
                    " samples of CPU time, which are counted without stacks",
                    observing->lost_samples);
    if (observing->has_assumed_period)
        partial_add(observer->partial, 0, 0,
                    "the recording does not say how often threads were sampled, so 20 ms is "
                    "assumed; record with jdk.ActiveSetting#enabled=true");
    if (jfr_wants(observer, OBSERVED_EXCEPTION) && counted > observing->throws &&
        observer->recording->survey->settings[ROLE_EXCEPTION].is_throttled &&
        observer->recording->survey->settings[ROLE_EXCEPTION].is_enabled)
        partial_add(observer->partial, 0, 0,
                    "the JVM counted %" PRIu64 " exceptions, and its throttle let %" PRIu64
                    " through; record with jdk.JavaExceptionThrow#throttle=off",
                    counted, observing->throws);
    jfr_throttle_log_clear_exceptions(&observing->throttles, observing->first_count_ns,
                                      observing->last_count_ns);
    jfr_throttle_log_report(&observing->throttles, observer->recording->survey, observer->partial);
}

// These kinds are each made of one event, and share a walk.
static struct error *observe_events(const struct jfr_observer *observer)
{
    static const enum observation_kind kinds[] = {
        OBSERVED_RUNNING, OBSERVED_WALL,      OBSERVED_LOCK_WAIT,  OBSERVED_OTHER_WAIT,
        OBSERVED_IO,      OBSERVED_EXCEPTION, OBSERVED_CLASS_LOAD, OBSERVED_CODE_CACHE_FULL,
        OBSERVED_COUNTER,
    };
    CLEANUP(observing_deinit) struct observing observing = {.observer = observer};
    struct jfr_walk errors = {.roles = ROLES(ERROR), .visit = note_error, .context = &observing};
    if (jfr_wants(observer, OBSERVED_EXCEPTION))
        TRY(jfr_walk(observer->recording, &errors, &(struct partial){0}));
    struct jfr_walk walk = {.skips_stacks = !observer->query->wants_stacks,
                            .visit = observe_event,
                            .context = &observing};
    array_each (kind, kinds)
        walk.roles |= jfr_wants(observer, *kind) ? jfr_observed_roles(*kind) : 0;
    if (walk.roles)
        TRY(jfr_walk(observer->recording, &walk, observer->partial));
    report_omissions(&observing);
    return NULL;
}

// Each walk meets the same damage, so only the one that has met the most is reported.
struct error *jfr_each_observation(void *instance, const struct observation_query *query,
                                   struct partial *partial)
{
    static const struct {
        enum observation_kind kind;
        struct error *(*observe)(const struct jfr_observer *observer);
    } walks[] = {
        {OBSERVED_ALLOCATION, jfr_observe_allocations},
        {OBSERVED_SURVIVOR, jfr_observe_survivors},
        {OBSERVED_COLLECTION, jfr_observe_collections},
        {OBSERVED_PAUSE, jfr_observe_pauses},
    };
    TRY(jfr_survey_require(instance));
    jfr_survey_report_losses(instance, partial);
    struct partial most = {0};
    struct error *error = observe_events(&(struct jfr_observer){instance, query, &most});
    array_each (walk, walks) {
        struct partial own = {0};
        struct jfr_observer observer = {instance, query, &own};
        if (!error && jfr_wants(&observer, walk->kind))
            error = walk->observe(&observer);
        if (own.places > most.places)
            most = own;
    }
    partial_merge(partial, &most);
    return error;
}
