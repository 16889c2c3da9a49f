// These functions set the processor's breakpoint slots through ptrace. Set that way they outlive
// the tracer, and the next hit then kills the process; perf's descriptors are the safe way.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "core/api/live.h"
#include "core/base/error.h"

enum {
    BREAKPOINT_SLOTS = 4
};

// The thread must be stopped. A count of 0 clears the slots.
struct error *debug_registers_set(pid_t thread, const struct probe *probes, size_t count)
    MUST_CHECK;

// This gives the slot that made the thread trap, or -1, and clears the record of the hit.
int debug_registers_take_hit(pid_t thread, const siginfo_t *trap, const struct probe *probes,
                             size_t count);
