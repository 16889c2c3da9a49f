#include "core/arch/x86_64.h"

#include <capstone.h>
#include <elf.h>

#include "core/base/cleanup.h"

static const struct arch_register registers[] = {
    {"rax", X86_64_RAX, 10},
    {"rbx", X86_64_RBX, 5},
    {"rcx", X86_64_RCX, 11},
    {"rdx", X86_64_RDX, 12},
    {"rsi", X86_64_RSI, 13},
    {"rdi", X86_64_RDI, 14},
    {"rbp", X86_64_RBP, 4},
    {"rsp", X86_64_RSP, 19},
    {"r8", X86_64_R8, 9},
    {"r9", X86_64_R9, 8},
    {"r10", X86_64_R10, 7},
    {"r11", X86_64_R11, 6},
    {"r12", X86_64_R12, 3},
    {"r13", X86_64_R13, 2},
    {"r14", X86_64_R14, 1},
    {"r15", X86_64_R15, 0},
    {"rip", X86_64_RIP, 16},
    {"eflags", X86_64_EFLAGS, 18},
    {"cs", X86_64_CS, 17},
    {"ss", X86_64_SS, 20},
    {"fs_base", X86_64_FS_BASE, 21},
    {"gs_base", X86_64_GS_BASE, 22},
    {"orig_rax", X86_64_ORIG_RAX, 15},
};

const struct arch arch_x86_64 = {
    .name = "x86-64",
    .machine = EM_X86_64,
    .registers = registers,
    .register_count = ARRAY_SIZE(registers),
    .kernel_slots = 27,
    .unwound_registers = X86_64_RIP + 1,
    .callee_saved = 1U << X86_64_RBX | 1U << X86_64_RBP | 1U << X86_64_R12 | 1U << X86_64_R13 |
                    1U << X86_64_R14 | 1U << X86_64_R15,
    .pc = X86_64_RIP,
    .sp = X86_64_RSP,
    .frame_pointer = X86_64_RBP,
    .result = X86_64_RAX,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .longest_instruction = 15,
};
