// What the kernel saves on a stack when it calls a signal's handler.
#pragma once

#include "core/target/target.h"

struct signal_frame {
    struct signal_record signal; // its number is 0 if the frame does not show which it was
    struct registers registers;  // of the code that was interrupted
};

// `context` is the address of its ucontext_t, which is the stack pointer of its trampoline.
struct error *signal_frame_read(struct target *target, uint64_t context, struct signal_frame *frame)
    MUST_CHECK;
