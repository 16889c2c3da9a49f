// This file has the registers of arm64, and its calling convention.

#include <elf.h>

#include "core/arch/arm64/parts.h"

// clang-format off
#define X(n) {"x" #n, n, n, {"w" #n}}

static const struct arch_register registers[] = {
    X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13), X(14),
    X(15), X(16), X(17), X(18), X(19), X(20), X(21), X(22), X(23), X(24), X(25), X(26), X(27),
    X(28), X(29), X(30),
    {"sp", ARM64_SP, 31, {"wsp"}},
    {"pc", ARM64_PC, 32, {0}},
    {"pstate", ARM64_PSTATE, 33, {0}},
    {"tpidr", ARM64_TPIDR, MOST_KERNEL_SLOTS, {0}},
};
// clang-format on

// Both perf and calls take the registers in the order of their numbers.
static const unsigned in_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                    22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

const struct arch arch_arm64 = {
    .name = "arm64",
    .machine = EM_AARCH64,
    .processor = TARGET_ARM64,
    .instructions = &arm64_instructions,
    .kernel = &arm64_kernel,
    .probe_stepping = &arm64_probe_stepping,
    .registers = registers,
    .register_count = ARRAY_SIZE(registers),
    .kernel_slots = ARM64_PSTATE + 1,
    .unwound_registers = ARM64_SP + 1,
    .callee_saved = (UINT64_C(1) << ARM64_LR) - (UINT64_C(1) << ARM64_X19),
    .arguments = in_order,
    .argument_count = 8,
    .pc = ARM64_PC,
    .sp = ARM64_SP,
    .frame_pointer = ARM64_FP,
    .result = ARM64_X0,
    .link = ARM64_LR,
    .thread_pointer = ARM64_TPIDR,
    // Linux maps nothing above 48 bits, unless a program asks for that very address.
    .signature_bits = UINT64_MAX << 48,
    .perf_register_mask = (UINT64_C(1) << ARRAY_SIZE(in_order)) - 1,
    .perf_registers = in_order,
    .first_vector = ARM64_V0,
    .vector_count = 16,
    .first_vector_in_dwarf = 64,
    .saved_vectors = UINT64_C(0xff00) << ARM64_V0,
    .vector_size = 16,
    .relative_relocation = R_AARCH64_RELATIVE,
};
