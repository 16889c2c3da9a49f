// This file selects one frame of a thread by its place among the named frames, and lists that
// frame's variables.
#pragma once

#include "core/stack/frames.h"

enum {
    SELECTED_AND_CALLERS = 4
};

struct selected_frame {
    uint64_t position;
    struct frame frame;
    struct physical_frame physical[SELECTED_AND_CALLERS]; // Its own comes first, and then callers'.
    size_t count;

    // For each physical frame, this has its registers, and any others as the frames that it called
    // have left them.
    struct registers left[SELECTED_AND_CALLERS];
};

// This fails with ERROR_NOT_FOUND if the stack is not so deep.
struct error *stack_select_frame(struct program *program, const struct thread *thread,
                                 uint64_t position, struct selected_frame *selected) MUST_CHECK;

// This fails with ERROR_NOT_FOUND if nothing describes the frame's variables.
struct error *selected_each_local(struct program *program, const struct selected_frame *selected,
                                  local_visitor *visit, void *context) MUST_CHECK;
