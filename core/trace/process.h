// This file attaches to a live program, and pauses and resumes it, with its modules, runtime and
// heap kept true to the process.
#pragma once

#include "core/program/program.h"
#include "core/trace/ptrace/tracer.h"

// After these two, the process runs on untraced.
struct error *process_open(uint64_t pid, const struct program_options *options,
                           struct program **result) MUST_CHECK;
struct error *process_attach(const char *pid_or_name, const struct program_options *options,
                             struct program **result) MUST_CHECK;

// This brings what is known of the process up to date, without pausing it.
struct error *process_refresh(struct program *program) MUST_CHECK;

struct error *process_pause(struct program *program) MUST_CHECK;

void process_release(struct program *program);

// This chooses safe probes where they are allowed. Elsewhere it chooses unsafe ones if the user has
// consented, and otherwise fails with an error that explains both kinds.
struct error *process_choose_mechanism(bool unsafe_allowed, enum probe_mechanism *mechanism)
    MUST_CHECK;

// This pauses the process if need be, replaces its probes, and lets it run traced.
struct error *process_run_with_probes(struct program *program, const struct probe *probes,
                                      size_t count, enum probe_mechanism mechanism) MUST_CHECK;
