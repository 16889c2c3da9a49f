// A module's call-frame information: from a frame's registers to its caller's.
#pragma once

#include "core/modules/module.h"

struct caller {
    struct registers registers; // without a program counter if the frame is the outermost
    uint64_t frame_address;     // of the frame that was left
    bool was_interrupted;       // the frame that was left is a signal's trampoline
    uint64_t signal_context;    // where the kernel saved the registers then; 0 if unknown

    // The frame that was left mounted a virtual thread, so it is its carrier's innermost. Unless
    // `parked_callees` is 0, it is that thread's object, whose outer frames are still in the heap.
    bool has_mounted;
    uint64_t parked_callees;
};

void call_frames_destroy(struct call_frames *frames);

// `address` lies inside the frame's current instruction. Fails with ERROR_NOT_FOUND if the module
// has no rule for it.
struct error *module_find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
    MUST_CHECK;
