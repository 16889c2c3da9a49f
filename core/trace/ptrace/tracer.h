// Pauses a process and stops it at probes, so that it comes to no harm even if coredig is killed.
//
// Threads are seized, not attached, so none is sent SIGSTOP. A stop is only ever peeked at
// (WNOWAIT), so a signal that is being delivered survives the tracer. Nothing is written to the
// process's memory. The process is traced only from a pause until tracer_release().
#pragma once

#include "core/arch/arch.h"
#include "core/arch/debug_registers.h"
#include "core/base/progress.h"
#include "core/target/target.h"

enum probe_mechanism {
    PROBES_SAFE,
    PROBES_UNSAFE, // debug registers set through ptrace; they do not survive SIGKILL
};

enum trace_event_kind {
    TRACE_NOTHING, // The deadline has passed, or it is time to look for signals to coredig.
    TRACE_HIT,     // the thread stays stopped, and the others run on
    TRACE_FATAL,   // the same, with a signal that will end the process when it is let go
    TRACE_EXEC,    // the process is paused, and has no probes
    TRACE_EXIT,

    // In these the thread stays stopped, and only its id is known.
    TRACE_SYSTEM_CALL, // It is entering or leaving one.
    TRACE_EXITING,     // It is entering the one that ends the process.
};

struct trace_event {
    enum trace_event_kind kind;
    size_t slot;
    struct thread thread;
    uint64_t time_ns; // monotonic
};

struct tracer;

// The target must be live, and outlive the tracer. Destroying releases the process.
struct error *tracer_create(struct target *target, struct progress *progress,
                            struct tracer **result) MUST_CHECK;
void tracer_destroy(struct tracer *tracer);

// Stops every thread, and lists them in the target.
struct error *tracer_pause(struct tracer *tracer) MUST_CHECK;

// Replaces the probes of a paused process, in its threads and in those that it makes later.
struct error *tracer_arm(struct tracer *tracer, const struct probe *probes, size_t count,
                         enum probe_mechanism mechanism) MUST_CHECK;

// Has threads stop at each system call once they are resumed. That slows them, but it needs no perf
// descriptors, and it ends with coredig.
void tracer_follow_system_calls(struct tracer *tracer, bool follows);

// Lets the stopped threads run, traced. One that hit a probe during the pause stays for
// tracer_wait().
void tracer_resume(struct tracer *tracer);

// Passes signals on and follows threads until something happens. Call it soon after resuming: a
// traced thread that gets a signal waits for it.
struct error *tracer_wait(struct tracer *tracer, uint64_t deadline_ns, struct trace_event *event)
    MUST_CHECK;

// The same, but it also reports TRACE_FATAL.
struct error *tracer_wait_or_catch(struct tracer *tracer, uint64_t deadline_ns,
                                   struct trace_event *event) MUST_CHECK;

// Removes the probes and lets the process run untraced.
void tracer_release(struct tracer *tracer);

bool tracer_is_paused(const struct tracer *tracer);
bool tracer_is_tracing(const struct tracer *tracer);

// The stopped thread will end the process when it is let go.
void tracer_note_exiting(struct tracer *tracer, uint64_t thread);

// Whether the process would not run on if it were resumed: job control has stopped it, or it is
// about to end.
bool tracer_is_stuck(const struct tracer *tracer);

// How many threads block the signal on which safe probes depend, and so would not stop.
size_t tracer_count_masked_threads(const struct tracer *tracer);

// Whether the process is known to have ended. The status is as from wait(), or -1 if unknown.
bool tracer_has_ended(struct tracer *tracer, int *status);
