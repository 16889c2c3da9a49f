// These probes are hardware breakpoints that belong to perf descriptors, so that the kernel removes
// them if coredig dies. A hit sends its thread SIGURG, which stops a traced thread and is ignored
// by any other.
#pragma once

#include <signal.h>

#include "core/arch/debug_registers.h"

#define PROBE_SIGNAL SIGURG

// A set holds the probes of one thread. A zeroed set is empty.
struct perf_probes {
    int descriptors[BREAKPOINT_SLOTS];
    size_t count;
};

struct error *perf_probes_init(struct perf_probes *set, pid_t thread, const struct probe *probes,
                               size_t count) MUST_CHECK;
void perf_probes_deinit(struct perf_probes *set);

struct error *perf_probes_enable(const struct perf_probes *set, size_t slot, bool enabled)
    MUST_CHECK;

// The result is the slot whose hit sent this signal, or -1.
int perf_probes_match(const struct perf_probes *set, const siginfo_t *signal);

// This fails with ERROR_REFUSED, naming the cause, where perf_event_open is forbidden.
struct error *perf_probes_check_allowed(void) MUST_CHECK;

// The result says what forbade perf_event_open, with the remedy in parentheses. It is NULL if the
// errno is no refusal.
const char *perf_explain_refusal(int failure);
