// This file follows each thread from one context switch to the next, and records its time with the
// stacks that waits.c has read.
#pragma once

#include "core/profile/sources/cpu_clock.h"
#include "core/profile/sources/lock_waits.h"
#include "core/profile/sources/parked.h"
#include "core/profile/sources/sleep_classes.h"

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

    uint64_t sleeps;
    uint64_t read_ns; // The stack of this sleep was read by then. It is 0 if it has not been.
    bool is_stack_known;
    struct call_stack stack;

    // It has waited so long for a processor, with unknown registers. That goes to its next sample.
    uint64_t preempted_ns;
};

struct waits {
    struct recorder *recorder;
    bool wants_locks;
    bool has_registers; // The context switches come with them.
    struct cpu_clock clock;
    struct sleep_classes classes;
    struct lock_judge judge;
    struct parked_sampler parked;
    struct call_stack stack;
    struct window buffer;

    uint64_t expected_ns; // The threads' time has been counted up to here.
    uint64_t settled_ns;
    uint64_t worked_ns;
    size_t turn;
    bool has_switched;
    bool has_lost;
};

static inline struct timeline *timeline_of(struct sampled_thread *thread)
{
    return (struct timeline *)(void *)thread->state;
}

// This follows the records that have come.
struct error *waits_drain(struct waits *waits, bool is_flushing) MUST_CHECK;

// This records the time of sleeps that go on. Flushing records that of the unread ones too.
struct error *waits_settle(struct waits *waits, bool is_flushing) MUST_CHECK;

// This ends the stack of a thread that could run, but had no processor.
struct error *waits_mark_preempted(const struct waits *waits, const struct sampled_thread *thread,
                                   struct call_stack *stack) MUST_CHECK;
