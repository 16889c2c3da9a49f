// This function works a frame pointer out from the stack pointer, by what the function's prologue
// did to both. It serves a thread whose other registers are unknown.
#pragma once

#include "core/api/target.h"

// The registers are those of a frame of the function at `start`. The result is false if it sets up
// no frame pointer, or changes the stack in a way that cannot be followed.
bool prologue_find_frame_pointer(struct target *target, uint64_t start,
                                 const struct registers *registers, uint64_t *frame_pointer);
