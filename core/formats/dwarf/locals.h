// A frame's arguments and local variables, from DWARF.
#pragma once

#include "core/api/code.h"
#include "core/formats/dwarf/debug_info.h"

struct code_frame {
    struct debug_info *info; // It is NULL if the code is in no module.
    uint64_t address;
    bool is_return_address;
    const struct registers *registers;
    const struct registers *left_by_callees; // those, and the ones that a call may have changed
    uint64_t frame_address;                  // 0 if unknown

    // An argument that has been overwritten may still be known there. May be NULL.
    const struct code_frame *caller;
};

// Of the function at this place in the frame's source chain: the arguments, and then the variables
// in scope, the innermost first. Fails with ERROR_NOT_FOUND if DWARF does not describe it.
struct error *frame_each_local(const struct code_frame *frame, size_t inlined, local_visitor *visit,
                               void *context) MUST_CHECK;
