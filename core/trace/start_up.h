// Takes a program that coredig has launched from its exec to where its own code begins, with its
// libraries loaded and its runtime started. Both ways leave it paused and without probes.
#pragma once

#include "core/program/program.h"
#include "core/trace/ptrace/tracer.h"

// Runs a process that has yet to exec until it has.
struct error *start_up_run_to_exec(struct program *program) MUST_CHECK;

struct error *start_up_run_with_probes(struct program *program, enum probe_mechanism mechanism)
    MUST_CHECK;

// This needs no breakpoint, but it stops a little late: at a system call soon after that place.
struct error *start_up_run_by_system_calls(struct program *program) MUST_CHECK;
