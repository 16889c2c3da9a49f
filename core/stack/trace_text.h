// A stack as lines of text, with recursion folded.
#pragma once

#include "core/stack/frames.h"

// A zeroed trace is empty.
struct trace {
    VECTOR(struct frame) frames;
};

void trace_deinit(struct trace *trace);

// A frame_visitor, whose context is the trace.
struct error *trace_add_frame(void *context, const struct frame *frame) MUST_CHECK;

// A line for each frame from `first` on, up to a limit.
struct error *trace_append(const struct trace *trace, size_t first, struct text *lines) MUST_CHECK;
