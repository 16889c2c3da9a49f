// This file launches a program, and takes it from its exec to where its own code begins, with its
// libraries loaded and its runtime started. Both ways there leave it paused and without probes.
#pragma once

#include "core/program/program.h"
#include "core/trace/ptrace/launch.h"
#include "core/trace/ptrace/tracer.h"

// The process is paused just after its exec; either of the next two functions takes it further.
struct error *process_launch(const struct launch_options *launch,
                             const struct program_options *options, struct program **result)
    MUST_CHECK;

struct error *start_up_run_with_probes(struct program *program, enum probe_mechanism mechanism)
    MUST_CHECK;

// This needs no breakpoint, but it stops a little late: at a system call soon after the program's
// own code begins.
struct error *start_up_run_by_system_calls(struct program *program) MUST_CHECK;
