// This file writes a stack as lines of text. Recursion is folded, and so is a run of frames that
// have no symbols.
#pragma once

#include "core/stack/frames.h"

// A zeroed trace is empty.
struct trace {
    VECTOR(struct frame) frames;
};

void trace_deinit(struct trace *trace);

// This is a frame_visitor, whose context is the trace.
struct error *trace_add_frame(void *context, const struct frame *frame) MUST_CHECK;

// A fold is a run of `length` frames, of which only the first `shown` are shown.
struct fold {
    size_t shown;
    size_t length;
    bool is_recursion;
};

// Both counts are 1 if nothing folds there.
struct fold trace_find_fold(const struct trace *trace, size_t first);

// This appends what is said in place of the frames that are left out.
void trace_append_fold(const struct trace *trace, size_t first, struct fold fold,
                       struct text *text);

// This appends a line for each frame from `first` on, up to a limit.
struct error *trace_append(const struct trace *trace, size_t first, struct text *lines) MUST_CHECK;
