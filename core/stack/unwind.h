// The unwinder finds a thread's physical frames from call-frame information, with the runtime's
// help. It never guesses: a stack that cannot be followed to its end is partial. Its entry point,
// stack_unwind(), is declared in core/api/code.h.
#pragma once

#include "core/api/code.h"
#include "core/program/program.h"

enum {
    MOST_FRAMES = 1 << 20
};

// This visits the innermost frame first.
struct error *unwind(struct program *program, const struct thread *thread,
                     physical_frame_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;
