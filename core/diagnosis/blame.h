// This file chooses which frame of a stack is to blame for a crash or an exception.
#pragma once

#include "core/stack/fault.h"
#include "core/stack/trace_text.h"

// Where a runtime gives up or throws of its own accord, the program's own innermost method asked it
// to. Failing that, this gives the innermost managed frame, or else 0.
size_t blame_find_asker(const struct trace *trace);

struct blame {
    size_t first;  // The stack is shown from this frame on, which leaves out a fault's handlers.
    size_t blamed; // This is the frame to name.
};

// This says whether an exception has recorded no stack, so that its thread's must stand in.
static inline bool blame_needs_thread(const struct fatal_error *fatal)
{
    return fatal->frame_count == 0 && fatal->depth == 0;
}

// This says whether the fault is what the runtime has reported.
static inline bool blame_is_on_fault(const struct fatal_error *fatal, const struct fault *fault)
{
    return fatal->depth == 0 && fault->thread && (fault->is_hardware || fatal->is_signal);
}

// The trace is the thread's, or if `thread` is NULL, the one that the exception recorded.
struct blame blame_choose(const struct trace *trace, const struct fatal_error *fatal,
                          const struct fault *fault, const struct thread *thread);
