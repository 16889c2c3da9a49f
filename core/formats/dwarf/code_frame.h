// A frame as DWARF's locations need it.
#pragma once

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
