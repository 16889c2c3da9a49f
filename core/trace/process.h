// A live program: attaching, launching, pausing and resuming, with its modules, runtime and heap
// kept true to the process.
#pragma once

#include "core/program/program.h"
#include "core/trace/ptrace/tracer.h"

// After these two, the process runs on untraced.
struct error *process_open(uint64_t pid, const struct program_options *options,
                           struct program **result) MUST_CHECK;
struct error *process_attach(const char *pid_or_name, const struct program_options *options,
                             struct program **result) MUST_CHECK;

// Brings what is known of the process up to date, without pausing it.
struct error *process_refresh(struct program *program) MUST_CHECK;

struct error *process_pause(struct program *program) MUST_CHECK;

void process_release(struct program *program);

// Safe probes where they are allowed. Unsafe ones only with the user's consent; else the error
// explains both.
struct error *process_choose_mechanism(bool unsafe_allowed, enum probe_mechanism *mechanism)
    MUST_CHECK;

// Pauses the process if need be, replaces its probes, and lets it run traced.
struct error *process_run_with_probes(struct program *program, const struct probe *probes,
                                      size_t count, enum probe_mechanism mechanism) MUST_CHECK;
