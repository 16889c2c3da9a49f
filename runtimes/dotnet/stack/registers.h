// Unwind data and GC info number registers as the processor does.
#pragma once

#include "core/plugin.h"

// These are coredig's numbers, by the processor's own.
static const unsigned register_numbers[] = {
    X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI,
    X86_64_R8,  X86_64_R9,  X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};
