// This file has the probes of one thread, whichever mechanism sets them. On every processor, a hit
// is reported before a probed instruction, or after a watched access.
//
// arm64 stops before an access too, and passes a probe only by a single step with the slots off. So
// a thread that meets a watch runs on to a *landing*, a breakpoint behind the access, where the hit
// is reported. For perf's probes the kernel makes the step. But PTRACE_CONT and PTRACE_DETACH
// cancel it, and the thread's slots then stay off for ever. So such a thread is resumed with
// PTRACE_SINGLESTEP, which raises no signal there.
#pragma once

#include "core/target/target.h"
#include "core/trace/ptrace/perf_probes.h"

enum probe_mechanism {
    PROBES_SAFE,
    // These are debug registers set through ptrace. If coredig is killed with SIGKILL they stay
    // set, and the next hit kills the process.
    PROBES_UNSAFE,
};

enum {
    NO_HIT = -1
};

struct probe_set {
    struct target *target;
    struct probe probes[BREAKPOINT_SLOTS];
    size_t count;
    enum probe_mechanism mechanism;
};

struct code_place {
    uint64_t pc;
    uint64_t sp;
};

// With its id set, a zeroed record is that of a thread without probes.
struct thread_probes {
    pid_t id;
    bool armed;
    struct perf_probes perf;

    // The first has the address 0 unless the thread is on its way there. The second is where it
    // arrives if it gives the access up.
    struct probe landings[2];
    struct perf_probes landing_perf;
    int passed_slot;
    uint64_t landed_at; // A breakpoint here has shared its signal with the landing.
    bool lifts_watches; // They are off until the landing.

    // These two are for PROBES_UNSAFE, where coredig itself makes the step.
    bool stands_at_probe;
    bool lifts_all;

    struct code_place stepped;  // The last step began here.
    struct code_place repeated; // A signal's handler has come between this hit and its step.
};

// This refuses a probe that would harm the process.
struct error *probe_check(struct target *target, const struct probe *probe) MUST_CHECK;

// The thread must be stopped for all that follows. Arming does nothing if it is armed.
struct error *thread_probes_arm(struct thread_probes *own, const struct probe_set *set) MUST_CHECK;
void thread_probes_disarm(struct thread_probes *own, const struct probe_set *set);

// This frees what a thread had that has ended.
void thread_probes_deinit(struct thread_probes *own);

// This says whether a signal comes from the probes, and so must not be delivered.
bool thread_probes_sent(const struct thread_probes *own, const struct probe_set *set,
                        const siginfo_t *signal);

// This takes such a signal, for which the thread has stopped. *slot is the hit, or NO_HIT.
struct error *thread_probes_take(struct thread_probes *own, const struct probe_set *set,
                                 const siginfo_t *signal, int *slot) MUST_CHECK;

// The result is a further hit that the same stop stands for, once, or else NO_HIT.
int thread_probes_next_hit(struct thread_probes *own, const struct probe_set *set);

// This says whether the kernel has yet to step the thread over a probe, be it another tool's.
bool thread_probes_owe_step(const struct thread_probes *own, const struct probe_set *set);

// This gets the thread ready to run. The result is true if that takes PTRACE_SINGLESTEP.
bool thread_probes_prepare_to_run(struct thread_probes *own, const struct probe_set *set);
