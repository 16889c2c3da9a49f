// This file steps out of managed frames on arm64.
#pragma once

#include "core/plugin.h"

// These two are as in struct clr_processor. The memory has the code and the stack too.
struct error *arm64_continues_a_loop(struct pe_memory memory, uint64_t base,
                                     struct runtime_function function, bool *continues) MUST_CHECK;
struct error *arm64_find_caller(struct pe_memory memory, uint64_t base,
                                struct runtime_function function,
                                const struct physical_frame *frame, struct caller *caller)
    MUST_CHECK;
