// A code frame has what DWARF's location expressions need to know of a stack frame.
#pragma once

#include "core/formats/dwarf/debug_info.h"

struct code_frame {
    struct debug_info *info; // It is NULL if the code is in no module.
    uint64_t address;
    bool is_return_address;
    const struct registers *registers;

    // This has the same registers, and also those that a call may have changed.
    const struct registers *left_by_callees;

    uint64_t frame_address; // It is 0 if it is unknown.

    // An argument that has been overwritten may still be known in the caller, which may be NULL.
    const struct code_frame *caller;
};
