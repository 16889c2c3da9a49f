// Bare code has no call-frame rules, as musl's has none. This file follows its instructions
// instead.
#pragma once

#include "core/arch/arch.h"

// This steps out of a frame. `start` is where its function begins, or 0 if no symbol says. The
// result is false unless the code shows the way, and what would be returned to follows a call.
bool bare_code_find_caller(struct target *target, const struct physical_frame *frame,
                           uint64_t start, struct caller *caller);

// This says whether the function at `start` certainly goes on as far as the address.
bool bare_code_reaches(struct target *target, uint64_t start, uint64_t address);
