// One frame of a thread, chosen by its place among the named frames, with its variables.
#pragma once

#include "core/formats/dwarf/locals.h"
#include "core/stack/frames.h"

enum {
    SELECTED_AND_CALLERS = 4
};

struct selected_frame {
    uint64_t position;
    struct frame frame;
    struct physical_frame physical[SELECTED_AND_CALLERS]; // its own first
    size_t count;

    // For each of those, its registers and any others as the frames that it called have left them.
    struct registers left[SELECTED_AND_CALLERS];
};

// Fails with ERROR_NOT_FOUND if the stack is not so deep.
struct error *stack_select_frame(struct program *program, const struct thread *thread,
                                 uint64_t position, struct selected_frame *selected) MUST_CHECK;

// Fails with ERROR_NOT_FOUND if nothing describes them.
struct error *selected_each_local(struct program *program, const struct selected_frame *selected,
                                  local_visitor *visit, void *context) MUST_CHECK;
