// A session keeps this state about its live process. live.h has the rules for pausing one.
#pragma once

#include <sys/resource.h>

#include "core/profile/sampler/sampler.h"
#include "core/trace/breakpoints.h"

struct process_control {
    // These four hold for every process of the session.
    bool unsafe_breakpoints;
    struct rlimit descriptor_limit; // coredig raises its own, and gives a new program this one.
    atomic_bool suspend_requested;
    struct tracing_leave leave; // A sampler traces the process by this leave.
    atomic_bool has_unsent; // The first signal to end coredig lets the command send what it has.

    // The process was attached to by this name, or by its id if that is NULL.
    const char *process_name;
    char **launched;    // coredig started the process with these arguments, unless they are NULL.
    bool holds_process; // The pause is the user's. Only live.c sets this and the next.
    bool is_starting;

    struct breakpoints breakpoints;
    bool in_breakpoint_commands; // There `continue` only sets `goes_on`.
    bool goes_on;

    struct sampler *sampler;  // The sampler is NULL unless one works in the background.
    struct sampling sampling; // This is the latest sampling that was shown.
};

// This forgets all that belongs to the present process.
void process_control_reset(struct process_control *control);
