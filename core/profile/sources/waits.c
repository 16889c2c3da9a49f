// These sources follow every thread's time, on and off the processor: all of it, or the waits for
// locks.
//
// The kernel records each context switch, without a stack, which would cost the process too much.
// coredig reads the stacks of threads while they sleep, and the records then show whether a thread
// had woken by then. The total is the time for which the threads existed.

#include "core/profile/sources/cpu_clock.h"
#include "core/profile/sources/lock_waits.h"
#include "core/profile/sources/sleep_classes.h"
#include "core/profile/sources/sleeper.h"
#include "core/profile/sources/sources.h"
#include "core/target/linux/procfs.h"

#define SHORTEST_ROUND_NS (500 * NS_PER_US)
#define IDLE_ROUND_NS (5 * NS_PER_MS)
#define LONGEST_ROUND_NS (50 * NS_PER_MS)
#define WAITING_FOR_A_PROCESSOR "[waiting for a processor]"

enum {
    READ_IN_A_ROUND = 8,
    REST_RATIO = 24, // The sampler rests for this many times as long as it has worked.
};

enum thread_state {
    STATE_UNKNOWN, // Records have been lost.
    STATE_RUNNING,
    STATE_PREEMPTED,
    STATE_ASLEEP,
};

struct timeline {
    enum thread_state state;
    uint64_t since_ns;
    uint64_t recorded_ns; // The state's time has been recorded up to here.

    struct registers registers; // They are those of its latest context switch.

    uint64_t read_ns; // The stack of this sleep was read by then. It is 0 if it has not been.
    bool is_stack_known;
    struct call_stack stack;

    uint64_t preempted_ns; // This time goes to the stack of its next sample.
};

struct waits {
    struct recorder *recorder;
    bool wants_locks;
    bool has_registers; // The context switches come with them.
    struct cpu_clock clock;
    struct sleep_classes classes;
    struct lock_judge judge;
    struct call_stack stack;
    struct window buffer;

    uint64_t expected_ns; // The threads' time has been counted up to here.
    uint64_t settled_ns;
    uint64_t worked_ns;
    size_t turn;
    bool has_switched;
    bool has_lost;
};

static struct timeline *timeline_of(struct sampled_thread *thread)
{
    return (struct timeline *)(void *)thread->state;
}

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

static uint64_t own_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return timespec_to_ns(used);
}

static struct error *start(void *state, struct recorder *recorder)
{
    struct waits *waits = state;
    cpu_clock_start(&waits->clock, recorder);
    waits->settled_ns = waits->expected_ns = monotonic_ns();
    waits->worked_ns = own_cpu_ns();
    vector_each (thread, &recorder->threads.all)
        timeline_of(*thread)->since_ns = timeline_of(*thread)->recorded_ns = waits->expected_ns;
    return NULL;
}

static void expect_until(struct waits *waits, uint64_t time_ns, size_t threads)
{
    if (time_ns <= waits->expected_ns)
        return;
    recorder_tally(waits->recorder)->expected += (time_ns - waits->expected_ns) * threads;
    waits->expected_ns = time_ns;
}

// The low bits of the stack pointer give the stack's depth, alike in all threads.
static uint64_t place_of(const struct waits *waits, const struct registers *registers)
{
    const struct arch *arch = waits->recorder->program->target->arch;
    return waits->has_registers && registers_have(registers, arch->pc)
               ? registers->values[arch->pc] * SMALLEST_PAGE +
                     registers->values[arch->sp] % SMALLEST_PAGE
               : 0;
}

// This records the thread's time in its present state, up to a moment before which all records are
// in.
static struct error *record_until(struct waits *waits, struct sampled_thread *thread,
                                  uint64_t time_ns)
{
    struct timeline *timeline = timeline_of(thread);
    uint64_t due_ns = time_ns - min_u64(time_ns, timeline->recorded_ns);
    timeline->recorded_ns += due_ns;
    if (timeline->state == STATE_PREEMPTED)
        timeline->preempted_ns += due_ns;
    if (timeline->state != STATE_ASLEEP || due_ns == 0)
        return NULL;
    TRY(recorder_label(waits->recorder, thread));
    if (!thread->is_wanted) {
        recorder_tally(waits->recorder)->observed += due_ns;
        return NULL;
    }
    bool was_read = timeline->read_ns && timeline->read_ns <= time_ns;
    if (was_read && !timeline->is_stack_known)
        return NULL;
    return sleep_classes_add(&waits->classes, waits->recorder,
                             &(struct sleep){.label = thread->label,
                                             .place = place_of(waits, &timeline->registers),
                                             .length_ns = time_ns - timeline->since_ns,
                                             .due_ns = due_ns,
                                             .stack = was_read ? &timeline->stack : NULL});
}

static struct error *change_state(struct waits *waits, struct sampled_thread *thread,
                                  enum thread_state state, uint64_t time_ns)
{
    struct timeline *timeline = timeline_of(thread);
    TRY(record_until(waits, thread, time_ns));
    timeline->state = state;
    timeline->since_ns = timeline->recorded_ns;
    timeline->read_ns = 0;
    return NULL;
}

// The stack is where the thread ran, and is changed.
static struct error *record_preemption(struct waits *waits, struct timeline *timeline,
                                       struct call_stack *stack, bool counts)
{
    uint64_t preempted_ns = timeline->preempted_ns;
    timeline->preempted_ns = 0;
    recorder_tally(waits->recorder)->observed += preempted_ns;
    if (!counts || preempted_ns == 0)
        return NULL;
    if (!waits->wants_locks)
        TRY(recorder_push(waits->recorder, stack, WAITING_FOR_A_PROCESSOR, FRAME_WAIT));
    return recorder_add(waits->recorder, stack, preempted_ns);
}

static struct error *record_running(struct waits *waits, const struct perf_record *sample,
                                    struct sampled_thread *thread)
{
    struct recorder *recorder = waits->recorder;
    struct call_stack *stack = &waits->stack;
    bool is_known;
    TRY(recorder_unwind(recorder, sample, thread, NULL, NULL, stack));
    if (waits->wants_locks)
        TRY(lock_judge_cut(&waits->judge, recorder, true, stack, &is_known));
    TRY(recorder_add(recorder, stack, waits->clock.period_ns));
    return record_preemption(waits, timeline_of(thread), stack, stack->frames.count > 0);
}

static struct error *settle_thread(struct waits *waits, struct sampled_thread *thread,
                                   uint64_t time_ns)
{
    TRY(record_until(waits, thread, time_ns));
    if (timeline_of(thread)->preempted_ns == 0)
        return NULL;
    TRY(recorder_begin_stack(waits->recorder, thread, &waits->stack));
    return record_preemption(waits, timeline_of(thread), &waits->stack,
                             thread->is_wanted && !waits->wants_locks);
}

static struct error *end_thread(struct waits *waits, struct sampled_thread *thread,
                                uint64_t time_ns)
{
    TRY(settle_thread(waits, thread, time_ns));
    call_stack_deinit(&timeline_of(thread)->stack);
    return NULL;
}

// Any thread may have woken in the gap, so what it has done since its last record is unknown.
static void forget_states(struct waits *waits)
{
    waits->has_lost = true;
    vector_each (thread, &waits->recorder->threads.all) {
        struct timeline *timeline = timeline_of(*thread);
        timeline->state = STATE_UNKNOWN;
        timeline->registers.known = timeline->read_ns = 0;
    }
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    struct waits *waits = context;
    size_t living = waits->recorder->threads.living;
    if (cpu_clock_follow(&waits->clock, waits->recorder, record))
        return record_running(waits, record, thread);
    waits->has_switched = true;
    switch (record->kind) {
    case RECORD_SAMPLE:
        if (record->event->kind != waits->clock.kind)
            timeline_of(thread)->registers = record->thread.registers;
        return NULL;
    case RECORD_SWITCHED_IN:
        return change_state(waits, thread, STATE_RUNNING, record->time_ns);
    case RECORD_FELL_ASLEEP:
        return change_state(waits, thread, STATE_ASLEEP, record->time_ns);
    case RECORD_PREEMPTED:
        return change_state(waits, thread, STATE_PREEMPTED, record->time_ns);
    case RECORD_THREAD_BEGAN:
        expect_until(waits, record->time_ns, living - 1);
        return change_state(waits, thread, STATE_PREEMPTED,
                            max_u64(record->time_ns, waits->expected_ns));
    case RECORD_THREAD_ENDED:
        expect_until(waits, record->time_ns, living);
        return end_thread(waits, thread, record->time_ns);
    case RECORD_LOST:
        forget_states(waits);
        return NULL;
    case RECORD_THREAD_NAMED:
        return NULL;
    }
    return NULL;
}

static struct error *drain(struct waits *waits, bool is_flushing)
{
    struct recorder *recorder = waits->recorder;
    cpu_clock_advance(&waits->clock, recorder, is_flushing);
    TRY(recorder_drain(recorder, take_record, waits));
    expect_until(waits, recorder->events.batch.until_ns, recorder->threads.living);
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
    TRY(drain(waits, false));
    thread = sampled_threads_find(&recorder->threads, id);
    if (!thread || timeline_of(thread)->read_ns != UINT64_MAX)
        return NULL;
    timeline->is_stack_known = true;
    timeline->read_ns = sample.time_ns;
    TRY(recorder_unwind(recorder, &sample, thread, NULL, NULL, &timeline->stack));
    return waits->wants_locks ? lock_judge_cut(&waits->judge, recorder, false, &timeline->stack,
                                               &timeline->is_stack_known)
                              : NULL;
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
        if (thread->has_ended || timeline->read_ns ||
            (timeline->state != STATE_ASLEEP && timeline->state != STATE_UNKNOWN))
            continue;
        TRY(recorder_label(recorder, thread));
        if (!thread->is_wanted)
            continue;
        most--;
        TRY(read_sleeper(waits, thread));
        TRY(drain(waits, false));
    }
    return NULL;
}

static struct error *end_vanished_threads(struct waits *waits)
{
    struct sampled_threads *threads = &waits->recorder->threads;
    waits->has_lost = false;
    vector_each (thread, &threads->all) {
        if ((*thread)->has_ended || !procfs_thread_is_dead(threads->pid, (*thread)->id))
            continue;
        TRY(end_thread(waits, *thread, waits->expected_ns));
        sampled_threads_end(threads, *thread);
    }
    return NULL;
}

// A rolling profile needs a long sleep's time in each slice that it spans.
static struct error *settle(struct waits *waits, bool is_flushing)
{
    waits->settled_ns = waits->expected_ns;
    if (waits->has_lost)
        TRY(end_vanished_threads(waits));
    vector_each (thread, &waits->recorder->threads.all) {
        if (!(*thread)->has_ended && (is_flushing || timeline_of(*thread)->read_ns))
            TRY(is_flushing ? settle_thread(waits, *thread, waits->expected_ns)
                            : record_until(waits, *thread, waits->expected_ns));
    }
    return is_flushing || waits->recorder->request.keep_ns
               ? sleep_classes_flush(&waits->classes, waits->recorder)
               : NULL;
}

static struct error *step(void *state, struct recorder *recorder)
{
    struct waits *waits = state;
    uint64_t worked_ns = own_cpu_ns() - waits->worked_ns;
    uint64_t least_ns = waits->has_switched ? SHORTEST_ROUND_NS : IDLE_ROUND_NS;
    waits->worked_ns += worked_ns;
    waits->has_switched = false;
    sleep_ns(recorder_vary(recorder,
                           min_u64(max_u64(worked_ns * REST_RATIO, least_ns), LONGEST_ROUND_NS)));
    TRY(drain(waits, false));
    TRY(read_sleepers(waits, READ_IN_A_ROUND));
    return waits->expected_ns - waits->settled_ns >= NS_PER_SECOND / 4 ? settle(waits, false)
                                                                       : NULL;
}

static struct error *flush(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct waits *waits = state;
    TRY(drain(waits, false));
    TRY(read_sleepers(waits, SIZE_MAX));
    TRY(drain(waits, true));
    return settle(waits, true);
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)recorder;
    (void)wants_stacks;
    const struct waits *waits = state;
    struct tally *tally = &sampling->summary.tally;
    if (waits->wants_locks) {
        // A thread that runs in the kernel is not asleep, so it waits for no lock.
        tally->observed += tally->hidden;
        tally->hidden = 0;
    }
    sampling_remark(sampling, "The times are microseconds, summed over the threads.");
    return sampling_account(
        sampling,
        (struct accounting){
            .event = waits->wants_locks ? "lock" : "wall",
            .unit = WEIGHT_MICROSECONDS,
            .per_unit = NS_PER_US,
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
    call_stack_deinit(&waits->stack);
    window_deinit(&waits->buffer);
}

#define WAITS_SOURCE(TITLE, PREPARE)                                                               \
    {                                                                                              \
        .title = (TITLE), .state_size = sizeof(struct waits),                                      \
        .thread_state_size = sizeof(struct timeline), .prepare = (PREPARE), .open = open_events,   \
        .start = start, .step = step, .flush = flush, .conclude = conclude, .close = close_source  \
    }

const struct sample_source wall_source = WAITS_SOURCE("Wall-clock time", prepare_wall);
const struct sample_source lock_source = WAITS_SOURCE("Waits for locks", prepare_locks);
