#include "core/profile/sources/thread_time.h"

#include "core/target/linux/procfs.h"

enum {
    SLEEPS_OF_A_NEW_THREAD = 16
};

static void expect_until(struct waits *waits, uint64_t time_ns, size_t threads)
{
    if (time_ns <= waits->expected_ns)
        return;
    recorder_tally(waits->recorder)->expected += (time_ns - waits->expected_ns) * threads;
    waits->expected_ns = time_ns;
}

// The low bits of the stack pointer give the stack's depth, alike in all threads. A thread can be
// preempted at any instruction of a function.
static uint64_t place_of(const struct waits *waits, const struct timeline *timeline)
{
    const struct arch *arch = waits->recorder->program->target->arch;
    const struct registers *registers = &timeline->registers;
    uint64_t code = timeline->state == STATE_ASLEEP ? registers->values[arch->pc] : 1;
    return registers->known ? code * SMALLEST_PAGE + registers->values[arch->sp] % SMALLEST_PAGE
                            : 0;
}

static struct error *record_preemption(struct waits *waits, struct timeline *timeline,
                                       const struct call_stack *stack)
{
    uint64_t preempted_ns = timeline->preempted_ns;
    timeline->preempted_ns = 0;
    recorder_tally(waits->recorder)->observed += preempted_ns;
    return recorder_add(waits->recorder, stack, preempted_ns);
}

struct error *waits_mark_preempted(const struct waits *waits, const struct sampled_thread *thread,
                                   struct call_stack *stack)
{
    return waits->wants_locks || !thread->is_wanted
               ? NULL
               : recorder_push(waits->recorder, stack, "[waiting for a processor]", FRAME_WAIT);
}

// This makes `waits->stack` that of a thread which waited for a processor, at an unknown place.
static struct error *begin_preempted_stack(struct waits *waits, struct sampled_thread *thread)
{
    TRY(recorder_begin_stack(waits->recorder, thread, &waits->stack));
    if (waits->wants_locks)
        waits->stack.frames.count = 0;
    return waits_mark_preempted(waits, thread, &waits->stack);
}

// This records the thread's time in its present state, up to a moment before which all records are
// in.
static struct error *record_until(struct waits *waits, struct sampled_thread *thread,
                                  uint64_t time_ns)
{
    struct timeline *timeline = timeline_of(thread);
    uint64_t due_ns = time_ns - min_u64(time_ns, timeline->recorded_ns);
    timeline->recorded_ns += due_ns;
    bool was_read = timeline->read_ns && timeline->read_ns <= time_ns;
    if (timeline->state == STATE_PREEMPTED && !timeline->registers.known) {
        timeline->preempted_ns += due_ns;
        return NULL;
    }
    // Of the time that a thread runs, only the samples of its spinning matter to a profile of
    // locks.
    if (timeline->state == STATE_RUNNING && waits->wants_locks)
        recorder_tally(waits->recorder)->observed += due_ns;
    if (timeline->state == STATE_RUNNING || timeline->state == STATE_UNKNOWN || due_ns == 0)
        return NULL;
    TRY(recorder_label(waits->recorder, thread));
    bool is_preempted = timeline->state == STATE_PREEMPTED;
    if (is_preempted && !was_read)
        TRY(begin_preempted_stack(waits, thread));
    if (!thread->is_wanted) {
        recorder_tally(waits->recorder)->observed += due_ns;
        return NULL;
    }
    if (was_read && !timeline->is_stack_known)
        return NULL;
    return sleep_classes_add(
        &waits->classes, waits->recorder,
        &(struct sleep){.label = thread->label,
                        .place = place_of(waits, timeline),
                        .thread = timeline->sleeps > SLEEPS_OF_A_NEW_THREAD ? thread->id : 0,
                        .length_ns = time_ns - timeline->since_ns,
                        .due_ns = due_ns,
                        .stand_in = is_preempted && !was_read ? &waits->stack : NULL,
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
    if (state == STATE_RUNNING)
        timeline->registers.known = 0;
    return NULL;
}

static struct error *record_running(struct waits *waits, const struct perf_record *sample,
                                    struct sampled_thread *thread, uint64_t running_ns)
{
    struct recorder *recorder = waits->recorder;
    struct call_stack *stack = &waits->stack;
    bool is_known;
    TRY(recorder_unwind(recorder, sample, thread, NULL, NULL, stack));
    if (waits->wants_locks)
        TRY(lock_judge_cut(&waits->judge, recorder, true, stack, &is_known));
    TRY(recorder_add(recorder, stack, running_ns));
    // Without registers, the stack of a thread that was preempted cannot be read.
    if (waits->has_registers || timeline_of(thread)->preempted_ns == 0)
        return NULL;
    TRY(waits_mark_preempted(waits, thread, stack));
    return record_preemption(waits, timeline_of(thread), stack);
}

static struct error *settle_thread(struct waits *waits, struct sampled_thread *thread,
                                   uint64_t time_ns)
{
    TRY(record_until(waits, thread, time_ns));
    if (timeline_of(thread)->preempted_ns == 0)
        return NULL;
    TRY(begin_preempted_stack(waits, thread));
    return record_preemption(waits, timeline_of(thread), &waits->stack);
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
    uint64_t observed = recorder_tally(waits->recorder)->observed;
    uint64_t periods = cpu_clock_follow(&waits->clock, waits->recorder, record);
    if (waits->wants_locks)
        recorder_tally(waits->recorder)->observed = observed;
    if (periods > 0)
        return record_running(waits, record, thread, periods * waits->clock.period_ns);
    waits->has_switched = true;
    switch (record->kind) {
    case RECORD_SAMPLE:
        if (record->event->kind != waits->clock.kind)
            timeline_of(thread)->registers = record->thread.registers;
        return NULL;
    case RECORD_SWITCHED_IN:
        return change_state(waits, thread, STATE_RUNNING, record->time_ns);
    case RECORD_FELL_ASLEEP:
        timeline_of(thread)->sleeps++;
        // Its next sample would say nothing of where it was preempted before this sleep.
        if (!waits->has_registers)
            TRY(settle_thread(waits, thread, record->time_ns));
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

struct error *waits_drain(struct waits *waits, bool is_flushing)
{
    struct recorder *recorder = waits->recorder;
    cpu_clock_advance(&waits->clock, recorder, is_flushing);
    TRY(recorder_drain(recorder, take_record, waits));
    expect_until(waits, recorder->events.batch.until_ns, recorder->threads.living);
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
struct error *waits_settle(struct waits *waits, bool is_flushing)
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
