// This file reads a frame's arguments and local variables, from DWARF.
#pragma once

#include "core/api/code.h"
#include "core/formats/dwarf/code_frame.h"

// This visits the locals of the function at index `inlined` in the frame's source chain: the
// arguments, and then the variables in scope, the innermost first. It fails with ERROR_NOT_FOUND if
// DWARF does not describe the function.
struct error *frame_each_local(const struct code_frame *frame, size_t inlined, local_visitor *visit,
                               void *context) MUST_CHECK;
