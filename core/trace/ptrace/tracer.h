// The tracer pauses a process and stops it at probes, in such a way that the process comes to no
// harm even if coredig is killed.
//
// Threads are seized, not attached, so none is sent SIGSTOP. A stop is only ever peeked at
// (WNOWAIT), so a signal that is being delivered survives the tracer. Nothing is written to the
// process's memory. The process is traced only from a pause until tracer_release().
#pragma once

#include "core/arch/arch.h"
#include "core/base/progress.h"
#include "core/trace/ptrace/thread_probes.h"

enum trace_event_kind {
    TRACE_NOTHING, // The deadline has passed, or it is time to look for signals to coredig.
    TRACE_HIT,     // The thread stays stopped, and the others run on.
    // The thread stays stopped too, with a signal that will end the process when it is let go.
    TRACE_FATAL,
    TRACE_EXEC, // The process is paused, and has no probes.
    TRACE_EXIT,

    // In these the thread stays stopped, and only its id is known.
    TRACE_SYSTEM_CALL, // The thread is entering or leaving a system call.
    TRACE_EXITING,     // The thread is entering the system call that ends the process.
};

struct trace_event {
    enum trace_event_kind kind;
    size_t slot;
    struct thread thread;
    uint64_t time_ns; // The time is that of the monotonic clock.
};

struct tracer;

// The target must be live, and outlive the tracer. Destroying the tracer releases the process.
struct error *tracer_create(struct target *target, struct progress *progress,
                            struct tracer **result) MUST_CHECK;
void tracer_destroy(struct tracer *tracer);

// This stops every thread, and lists them in the target.
struct error *tracer_pause(struct tracer *tracer) MUST_CHECK;

// This replaces the probes of a paused process, in its threads and in those that it makes later.
struct error *tracer_arm(struct tracer *tracer, const struct probe *probes, size_t count,
                         enum probe_mechanism mechanism) MUST_CHECK;

// From the next arming on, only this thread has probes, and the others are traced only during a
// pause. So their signals and their new threads do not wait for coredig. An id of 0 stands for all.
void tracer_narrow(struct tracer *tracer, uint64_t thread);

// This makes threads stop at each system call once they are resumed. That slows them, but it needs
// no perf descriptors, and it ends with coredig.
void tracer_follow_system_calls(struct tracer *tracer, bool follows);

// This lets the stopped threads run, traced. One that hit a probe during the pause stays stopped
// for tracer_wait() to report.
void tracer_resume(struct tracer *tracer);

// This passes signals on and follows threads until something happens. Call it soon after resuming:
// a traced thread that gets a signal waits for it.
struct error *tracer_wait(struct tracer *tracer, uint64_t deadline_ns, struct trace_event *event)
    MUST_CHECK;

// This is like tracer_wait(), but it also reports TRACE_FATAL.
struct error *tracer_wait_or_catch(struct tracer *tracer, uint64_t deadline_ns,
                                   struct trace_event *event) MUST_CHECK;

// This removes the probes and lets the process run untraced.
void tracer_release(struct tracer *tracer);

bool tracer_is_paused(const struct tracer *tracer);
bool tracer_is_tracing(const struct tracer *tracer);

// This records that the stopped thread will end the process when it is let go.
void tracer_note_exiting(struct tracer *tracer, uint64_t thread);

// The result is true if the process would not run on when resumed: job control has stopped it, or
// it is about to end.
bool tracer_is_stuck(const struct tracer *tracer);

// This counts the threads that block the signal on which safe probes depend, and so would not stop.
size_t tracer_count_masked_threads(const struct tracer *tracer);

// This rises when such a thread is found to have passed a probe: when it unblocks the signal, and
// at each pause until then.
uint64_t tracer_count_missed_hits(const struct tracer *tracer);

// This says whether the process is known to have ended. The status is as from wait(), or -1 if it
// is unknown.
bool tracer_has_ended(struct tracer *tracer, int *status);
