#include "core/profile/sources/cpu_clock.h"

#include "core/target/linux/procfs.h"

#define FINEST_NS (200 * NS_PER_US)
#define WINDOW_NS (100 * NS_PER_MS)
#define FADING 0.7

// For each such span that a sample has had to wait, half as many are unwound.
#define LAG_NS (250 * NS_PER_MS)

enum {
    SHORTEST_FIRST_PART = 10, // A first period is at least this part of a whole one.
    SAMPLES_IN_A_LIFE = 16,
    MOST_HALVINGS = 6,
    SAMPLES_TO_A_PERIOD = 32,
    PERIOD_VARIES_BY = 16, // It is shorter than the one that was asked for, by about this part.
    MOST_PERIODS_OWED = 4, // Up to here, the next samples can make up for them.
};

struct error *cpu_clock_open(struct cpu_clock *clock, struct recorder *recorder,
                             const struct target *paused)
{
    clock->kind = recorder->events.kinds;
    clock->period_ns = NS_PER_SECOND / recorder->request.frequency;
    clock->inherited_ns = clock->period_ns;
    clock->threshold_ns = (int64_t)clock->period_ns / 2;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = clock->period_ns,
        .sample_type =
            PERF_SAMPLE_PERIOD | (recorder->kernel.all.count ? PERF_SAMPLE_CALLCHAIN : 0),
        .sample_stack_user = SAMPLED_STACK,
        .task = true,
        .comm = true,
    };
    TRY(perf_events_add_sampled(&recorder->events, paused, attributes));
    clock->sees_kernel = recorder->events.sees_kernel;
    uint64_t shortest =
        min_u64(clock->period_ns, max_u64(clock->period_ns / SHORTEST_FIRST_PART, FINEST_NS));
    uint64_t range = clock->period_ns - shortest;
    vector_each (event, &recorder->events.all) {
        if (event->kind == clock->kind)
            perf_event_set_period(event, shortest + recorder_vary(recorder, range) - range / 2);
    }
    int failure = clock_getcpuclockid((pid_t)paused->pid, &clock->process);
    return failure ? procfs_explain_refusal(paused->pid, failure) : NULL;
}

// A process that has ended keeps its last reading.
static uint64_t read_cpu_time(struct cpu_clock *clock)
{
    struct timespec used;
    uint64_t before = clock->cpu_ns;
    if (clock_gettime(clock->process, &used) == 0)
        clock->cpu_ns = max_u64(before, timespec_to_ns(used));
    return clock->cpu_ns - before;
}

// The result bounds the time in the kernel, since the last call, that no sample could have seen.
// The clock stands while threads are switched. It also runs without a sample while its timer is
// being set, and for a plain user throughout the kernel; that shows where an event has counted more
// than its samples stand for. Where threads have ended, such a gap has other causes.
static uint64_t read_hidden_time(struct cpu_clock *clock, const struct recorder *recorder)
{
    int64_t unclocked_ns = (int64_t)clock->cpu_ns;
    int64_t gap_ns = 0;
    vector_each (event, &recorder->events.all) {
        if (event->kind != clock->kind)
            continue;
        uint64_t count = perf_event_count(event);
        unclocked_ns -= (int64_t)count;
        // No sample comes before the shortest first period, so that much may be truly missed.
        uint64_t seen = event->observed ? event->observed
                                        : min_u64(count, clock->period_ns / SHORTEST_FIRST_PART);
        gap_ns += (int64_t)count - (int64_t)seen;
    }
    uint64_t unsampled_ns = max_u64(clock->unsampled_ns, gap_ns > 0 ? (uint64_t)gap_ns : 0);
    uint64_t system_ns = clock->sees_kernel ? 0 : procfs_read_system_time(recorder->threads.pid);
    uint64_t switching =
        unclocked_ns > clock->unclocked_ns ? (uint64_t)(unclocked_ns - clock->unclocked_ns) : 0;
    uint64_t rest = clock->has_endings
                        ? switching + system_ns - min_u64(system_ns, clock->system_ns)
                        : unsampled_ns - clock->unsampled_ns;
    clock->unclocked_ns = unclocked_ns;
    clock->unsampled_ns = unsampled_ns;
    clock->system_ns = system_ns;
    clock->has_endings = false;
    clock->hidden_read_ns = monotonic_ns();
    return switching + rest;
}

void cpu_clock_start(struct cpu_clock *clock, struct recorder *recorder)
{
    read_cpu_time(clock);
    read_hidden_time(clock, recorder);
    clock->window_began_ns = monotonic_ns();
}

// An event is marked once its thread, or a descendant, has started a thread.
static void set_inherited_periods(const struct cpu_clock *clock, struct recorder *recorder,
                                  uint64_t new_parent)
{
    vector_each (event, &recorder->events.all) {
        if (event->kind != clock->kind)
            continue;
        event->is_marked |= event->thread == new_parent;
        if (event->is_marked)
            perf_event_set_period(event, clock->inherited_ns);
    }
}

// What a thread runs after its last sample is never seen. That is half a period on average, which
// its first sample makes up for. A first period of random length is short by as much.
static uint64_t weigh(struct cpu_clock *clock, struct recorder *recorder,
                      const struct perf_record *sample)
{
    struct perf_event *event = sample->event;
    if (sample->stream == event->id && !event->is_marked) {
        bool is_first = event->observed == 0;
        if (!is_first && rand_r(&recorder->seed) % SAMPLES_TO_A_PERIOD)
            return sample->period;
        // A period that never changed could fall in step with a loop. A change loses what had
        // passed.
        perf_event_set_period(
            event, clock->period_ns - recorder_vary(recorder, clock->period_ns / PERIOD_VARIES_BY));
        return is_first ? clock->period_ns : sample->period + sample->period / 2;
    }
    uint64_t *seen = &clock->streams[sample->stream % REMEMBERED_STREAMS];
    bool is_first = *seen != sample->stream;
    *seen = sample->stream;
    return sample->period + (is_first ? sample->period / 2 : 0);
}

uint64_t cpu_clock_follow(struct cpu_clock *clock, struct recorder *recorder,
                          const struct perf_record *record)
{
    clock->has_endings |= record->kind == RECORD_THREAD_ENDED;
    if (record->event->kind != clock->kind)
        return 0;
    if (record->kind == RECORD_THREAD_BEGAN && !record->event->is_marked)
        set_inherited_periods(clock, recorder, record->event->thread);
    clock->recent_endings += record->kind == RECORD_THREAD_ENDED;
    if (record->kind != RECORD_SAMPLE)
        return 0;
    uint64_t weight = weigh(clock, recorder, record);
    recorder_tally(recorder)->observed += weight;
    record->event->observed += weight;
    clock->owed_ns += (int64_t)weight;
    uint64_t periods = UINT64_C(1)
                       << min_u64((monotonic_ns() - record->time_ns) / LAG_NS, MOST_HALVINGS);
    bool is_whole = periods == 1 && record->period >= clock->period_ns;
    if (!is_whole &&
        clock->owed_ns < (int64_t)((periods - 1) * clock->period_ns) + clock->threshold_ns)
        return 0;
    bool is_behind =
        periods > 1 || clock->owed_ns > (int64_t)(MOST_PERIODS_OWED * clock->period_ns);
    periods = is_behind ? (uint64_t)clock->owed_ns / clock->period_ns : 1;
    clock->owed_ns -= (int64_t)(periods * clock->period_ns);
    clock->threshold_ns =
        (int64_t)(recorder_vary(recorder, clock->period_ns) - clock->period_ns / 2);
    return periods;
}

// The period varies, so that threads of one length do not all end at the same point of it.
static void follow_lifetimes(struct cpu_clock *clock, struct recorder *recorder)
{
    uint64_t period = clock->period_ns;
    if (clock->recent_endings >= 1) {
        uint64_t mean =
            (uint64_t)(clock->recent_cpu_ns / clock->recent_endings) / SAMPLES_IN_A_LIFE;
        period = min_u64(period, recorder_vary(recorder, max_u64(mean, FINEST_NS)));
    }
    if (period != clock->inherited_ns) {
        clock->inherited_ns = period;
        set_inherited_periods(clock, recorder, 0);
    }
    clock->window_began_ns = monotonic_ns();
    clock->recent_cpu_ns *= FADING;
    clock->recent_endings *= FADING;
}

uint64_t cpu_clock_advance(struct cpu_clock *clock, struct recorder *recorder, bool is_flushing)
{
    uint64_t now_ns = monotonic_ns();
    // The first threads that end are answered at once.
    bool is_due = now_ns - clock->window_began_ns >= WINDOW_NS ||
                  (clock->recent_endings >= 1 && !clock->has_answered);
    clock->has_answered |= is_due && clock->recent_endings >= 1;
    // Reading the process's clock takes a step for each of its threads.
    uint64_t used = is_due || is_flushing ? read_cpu_time(clock) : 0;
    clock->recent_cpu_ns += (double)used;
    if (is_due)
        follow_lifetimes(clock, recorder);
    if (is_flushing || (is_due && now_ns - clock->hidden_read_ns >= NS_PER_SECOND))
        recorder_tally(recorder)->hidden += read_hidden_time(clock, recorder);
    return used;
}
