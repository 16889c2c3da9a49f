// A frame's arguments and local variables, from DWARF.
#pragma once

#include "core/formats/dwarf/debug_info.h"

struct code_frame {
    struct module *module; // NULL if its code is in none
    uint64_t address;
    bool is_return_address;
    const struct registers *registers;
    const struct registers *left_by_callees; // those, and the ones that a call may have changed
    uint64_t frame_address;                  // 0 if unknown

    // An argument that has been overwritten may still be known there. May be NULL.
    const struct code_frame *caller;
};

struct local {
    const char *name;
    bool is_argument;
    struct value value;  // unknown if it was optimised out, or has a problem
    const char *problem; // NULL unless it exists and cannot be read
};

typedef struct error *local_visitor(void *context, const struct local *local);

// Of the function at this place in the frame's source chain: the arguments, and then the variables
// in scope, the innermost first. Fails with ERROR_NOT_FOUND if DWARF does not describe it.
struct error *frame_each_local(const struct code_frame *frame, size_t inlined, local_visitor *visit,
                               void *context) MUST_CHECK;
