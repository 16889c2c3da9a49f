// These sources follow every thread's time, on and off the processor: all of it, or the waits for
// locks.
//
// The kernel records each context switch, without a stack, which would cost the process too much.
// coredig reads the stacks of threads while they sleep, and the records then show whether a thread
// had woken by then. The total is the time for which the threads existed.

#include "core/profile/sources/sleeper.h"
#include "core/profile/sources/sources.h"
#include "core/profile/sources/thread_time.h"

#define SHORTEST_ROUND_NS (500 * NS_PER_US)
#define IDLE_ROUND_NS (5 * NS_PER_MS)
#define LONGEST_ROUND_NS (50 * NS_PER_MS)

enum {
    READ_IN_A_ROUND = 8,
    REST_RATIO = 24, // The sampler rests for this many times as long as it has worked.
};

static struct error *prepare_wall(void *state, struct recorder *recorder)
{
    ((struct waits *)state)->recorder = recorder;
    return NULL;
}

static struct error *prepare_locks(void *state, struct recorder *recorder)
{
    ((struct waits *)state)->wants_locks = true;
    return prepare_wall(state, recorder);
}

// Letting the process go wakes each of its threads, so all their sleeps begin with a record.
static struct error *open_events(void *state, struct recorder *recorder,
                                 const struct target *paused)
{
    struct waits *waits = state;
    struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
                                       .sample_period = 1,
                                       .context_switch = true};
    TRY(cpu_clock_open(&waits->clock, recorder, paused));
    TRY(perf_events_add_sampled(&recorder->events, paused, switches));
    waits->has_registers = recorder->events.sees_kernel;
    vector_each (thread, &recorder->threads.all)
        timeline_of(*thread)->state = STATE_PREEMPTED;
    perf_events_enable(&recorder->events, true);
    return NULL;
}

static struct error *start(void *state, struct recorder *recorder)
{
    struct waits *waits = state;
    cpu_clock_start(&waits->clock, recorder);
    waits->settled_ns = waits->expected_ns = waits->parked.counted_ns = monotonic_ns();
    waits->worked_ns = thread_cpu_ns();
    vector_each (thread, &recorder->threads.all)
        timeline_of(*thread)->since_ns = timeline_of(*thread)->recorded_ns = waits->expected_ns;
    return NULL;
}

static bool find_registers(struct waits *waits, struct sampled_thread *thread,
                           struct registers *registers)
{
    const struct target *target = waits->recorder->program->target;
    struct timeline *timeline = timeline_of(thread);
    *registers = timeline->registers;
    if (waits->has_registers && registers_have(registers, target->arch->pc))
        return true;
    uint64_t asked_ns = monotonic_ns();
    if (!sleeper_read_registers(target, thread->id, registers))
        return false;
    if (timeline->state == STATE_UNKNOWN) {
        timeline->state = STATE_ASLEEP;
        timeline->since_ns = timeline->recorded_ns = asked_ns;
    }
    return true;
}

static struct error *read_sleeper(struct waits *waits, struct sampled_thread *thread)
{
    struct recorder *recorder = waits->recorder;
    struct timeline *timeline = timeline_of(thread);
    struct perf_record sample = {.thread.id = thread->id};
    if (!find_registers(waits, thread, &sample.thread.registers))
        return NULL;
    TRY(sleeper_copy_stack(recorder->program->target, &waits->buffer, &sample));
    // Unwinding is slow, and of no use if the thread has woken meanwhile.
    timeline->read_ns = UINT64_MAX;
    uint64_t id = thread->id;
    TRY(waits_drain(waits, false));
    thread = sampled_threads_find(&recorder->threads, id);
    if (!thread || timeline_of(thread)->read_ns != UINT64_MAX)
        return NULL;
    timeline->is_stack_known = true;
    timeline->read_ns = sample.time_ns;
    TRY(recorder_unwind(recorder, &sample, thread, NULL, NULL, &timeline->stack));
    bool could_run = timeline->state == STATE_PREEMPTED;
    if (waits->wants_locks)
        TRY(lock_judge_cut(&waits->judge, recorder, could_run, &timeline->stack,
                           &timeline->is_stack_known));
    return could_run ? waits_mark_preempted(waits, thread, &timeline->stack) : NULL;
}

// The threads take turns, so that each sleep's chance depends only on how long it lasts.
static struct error *read_sleepers(struct waits *waits, size_t most)
{
    struct recorder *recorder = waits->recorder;
    for (size_t left = recorder->threads.all.count; left > 0 && most > 0; left--) {
        if (recorder->threads.all.count == 0)
            break;
        waits->turn = (waits->turn + 1) % recorder->threads.all.count;
        struct sampled_thread *thread = recorder->threads.all.items[waits->turn];
        const struct timeline *timeline = timeline_of(thread);
        if (thread->has_ended || timeline->read_ns || timeline->state == STATE_RUNNING ||
            (timeline->state == STATE_PREEMPTED && !timeline->registers.known))
            continue;
        TRY(recorder_label(recorder, thread));
        if (!thread->is_wanted)
            continue;
        most--;
        TRY(read_sleeper(waits, thread));
        TRY(waits_drain(waits, false));
    }
    return NULL;
}

static struct error *step(void *state, struct recorder *recorder)
{
    struct waits *waits = state;
    uint64_t worked_ns = thread_cpu_ns() - waits->worked_ns;
    uint64_t least_ns = waits->has_switched ? SHORTEST_ROUND_NS : IDLE_ROUND_NS;
    waits->worked_ns += worked_ns;
    waits->has_switched = false;
    sleep_ns(recorder_vary(recorder,
                           min_u64(max_u64(worked_ns * REST_RATIO, least_ns), LONGEST_ROUND_NS)));
    TRY(waits_drain(waits, false));
    TRY(read_sleepers(waits, READ_IN_A_ROUND));
    // The virtual threads have a budget of their own.
    waits->worked_ns -= waits->parked.worked_ns;
    TRY(parked_sampler_step(&waits->parked, recorder, waits->wants_locks ? &waits->judge : NULL,
                            false));
    waits->worked_ns += waits->parked.worked_ns;
    return waits->expected_ns - waits->settled_ns >= NS_PER_SECOND / 4 ? waits_settle(waits, false)
                                                                       : NULL;
}

static struct error *flush(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct waits *waits = state;
    TRY(waits_drain(waits, false));
    TRY(read_sleepers(waits, SIZE_MAX));
    TRY(parked_sampler_step(&waits->parked, waits->recorder,
                            waits->wants_locks ? &waits->judge : NULL, true));
    TRY(waits_drain(waits, true));
    return waits_settle(waits, true);
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)recorder;
    (void)wants_stacks;
    const struct waits *waits = state;
    if (waits->wants_locks)
        sampling->summary.tally.hidden = 0;
    sampling_remark(sampling, "Times are summed over the threads; rows have microseconds.");
    parked_sampler_conclude(&waits->parked, sampling);
    return sampling_account(
        sampling,
        (struct accounting){
            .event = waits->wants_locks ? "lock" : "wall",
            .unit = WEIGHT_MICROSECONDS,
            .per_unit = NS_PER_US,
            .sees_kernel = waits->clock.sees_kernel,
            .slack = max_u64(sampling->summary.elapsed_ns / 20, 3 * waits->clock.period_ns),
            .cause =
                waits->has_registers
                    ? "threads slept or ran too briefly for their stacks to be read"
                    : "some stacks could not be read in time; more can be with CAP_PERFMON, or "
                      "kernel.perf_event_paranoid of 1 or less"});
}

static void close_source(void *state, struct recorder *recorder)
{
    struct waits *waits = state;
    vector_each (thread, &recorder->threads.all)
        call_stack_deinit(&timeline_of(*thread)->stack);
    sleep_classes_deinit(&waits->classes);
    lock_judge_deinit(&waits->judge);
    parked_sampler_deinit(&waits->parked);
    call_stack_deinit(&waits->stack);
    window_deinit(&waits->buffer);
}

#define WAITS_SOURCE(TITLE, IF_EMPTY, PREPARE)                                                     \
    {                                                                                              \
        .title = (TITLE), .if_empty = (IF_EMPTY), .state_size = sizeof(struct waits),              \
        .thread_state_size = sizeof(struct timeline), .prepare = (PREPARE), .open = open_events,   \
        .start = start, .step = step, .flush = flush, .conclude = conclude, .close = close_source  \
    }

const struct sample_source wall_source = WAITS_SOURCE("Wall-clock time", NULL, prepare_wall);
const struct sample_source lock_source =
    WAITS_SOURCE("Waits for locks", "No thread was seen to wait for a lock.", prepare_locks);
