// The CPU clock samples threads while they run, and chooses the samples to unwind.
//
// The kernel counts a period for each thread on each processor, so one that runs for less than that
// would never be seen. Each first period is therefore of random length, and where threads live
// briefly, new ones get a short period. Their samples are thinned to the frequency that was asked
// for. A short period for all would be simpler, but in a virtual machine it makes each context
// switch cost ten microseconds more.
#pragma once

#include "core/profile/recording/recorder.h"

enum {
    REMEMBERED_STREAMS = 4096
};

struct cpu_clock {
    unsigned kind;      // This is the kind of its events.
    uint64_t period_ns; // A sample that is kept stands for this long.

    bool sees_kernel;

    int64_t owed_ns; // The samples that were passed over stand for this long.
    int64_t threshold_ns;
    uint64_t streams[REMEMBERED_STREAMS];

    // New threads get this period, which follows from how many have ended lately.
    uint64_t inherited_ns;
    uint64_t window_began_ns;
    double recent_cpu_ns; // These two fade with each window.
    double recent_endings;
    bool has_answered;

    clockid_t process;
    uint64_t cpu_ns;
    // These are the readings from which the time that is hidden in the kernel was last worked out.
    uint64_t hidden_read_ns;
    uint64_t system_ns;
    int64_t unclocked_ns;
    uint64_t unsampled_ns;
    bool has_endings;
};

struct error *cpu_clock_open(struct cpu_clock *clock, struct recorder *recorder,
                             const struct target *paused) MUST_CHECK;
void cpu_clock_start(struct cpu_clock *clock, struct recorder *recorder);

// This takes any record. For a sample that is to be kept, the result is the number of periods that
// it stands for, which is 1 unless coredig has fallen behind. It is 0 for any other record. All of
// the clock's samples count as observed.
uint64_t cpu_clock_follow(struct cpu_clock *clock, struct recorder *recorder,
                          const struct perf_record *record);

// Call this after each draining. The result is the process's CPU time since the last call.
uint64_t cpu_clock_advance(struct cpu_clock *clock, struct recorder *recorder, bool is_flushing);
