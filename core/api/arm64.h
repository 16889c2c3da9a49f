// This header numbers the registers of the arm64 processor, as struct registers has them.
#pragma once

// The register xN has the number N. Those up to `sp` are the DWARF numbers, and the processor's
// own.
enum arm64_register {
    ARM64_X0,
    ARM64_X8 = 8,
    ARM64_X19 = 19,
    ARM64_X28 = 28,
    ARM64_FP,
    ARM64_LR,
    ARM64_SP,
    ARM64_PC,
    ARM64_PSTATE,
    ARM64_TPIDR,
    ARM64_V0, // Only the first sixteen are kept. No call passes or preserves any other.
};

enum {
    ARM64_INSTRUCTION_SIZE = 4
};
