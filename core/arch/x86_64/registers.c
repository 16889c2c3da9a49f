// This file has the registers of x86-64, and its two calling conventions.

#include <elf.h>

#include "core/api/x86_64.h"
#include "core/arch/x86_64/parts.h"

static const struct arch_register registers[] = {
    {"rax", X86_64_RAX, 10, {"eax", "ax", "al", "ah"}},
    {"rbx", X86_64_RBX, 5, {"ebx", "bx", "bl", "bh"}},
    {"rcx", X86_64_RCX, 11, {"ecx", "cx", "cl", "ch"}},
    {"rdx", X86_64_RDX, 12, {"edx", "dx", "dl", "dh"}},
    {"rsi", X86_64_RSI, 13, {"esi", "si", "sil"}},
    {"rdi", X86_64_RDI, 14, {"edi", "di", "dil"}},
    {"rbp", X86_64_RBP, 4, {"ebp", "bp", "bpl"}},
    {"rsp", X86_64_RSP, 19, {"esp", "sp", "spl"}},
    {"r8", X86_64_R8, 9, {"r8d", "r8w", "r8b"}},
    {"r9", X86_64_R9, 8, {"r9d", "r9w", "r9b"}},
    {"r10", X86_64_R10, 7, {"r10d", "r10w", "r10b"}},
    {"r11", X86_64_R11, 6, {"r11d", "r11w", "r11b"}},
    {"r12", X86_64_R12, 3, {"r12d", "r12w", "r12b"}},
    {"r13", X86_64_R13, 2, {"r13d", "r13w", "r13b"}},
    {"r14", X86_64_R14, 1, {"r14d", "r14w", "r14b"}},
    {"r15", X86_64_R15, 0, {"r15d", "r15w", "r15b"}},
    {"rip", X86_64_RIP, 16, {0}},
    {"eflags", X86_64_EFLAGS, 18, {0}},
    {"cs", X86_64_CS, 17, {0}},
    {"ss", X86_64_SS, 20, {0}},
    {"fs_base", X86_64_FS_BASE, 21, {0}},
    {"gs_base", X86_64_GS_BASE, 22, {0}},
    {"orig_rax", X86_64_ORIG_RAX, 15, {0}},
};

static const unsigned perf_registers[] = {
    X86_64_RAX, X86_64_RBX, X86_64_RCX, X86_64_RDX, X86_64_RSI, X86_64_RDI,
    X86_64_RBP, X86_64_RSP, X86_64_RIP, X86_64_R8,  X86_64_R9,  X86_64_R10,
    X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15};

static const unsigned system_v_arguments[] = {X86_64_RDI, X86_64_RSI, X86_64_RDX,
                                              X86_64_RCX, X86_64_R8,  X86_64_R9};
static const unsigned windows_arguments[] = {X86_64_RCX, X86_64_RDX, X86_64_R8, X86_64_R9};

#define SAVED_IN_BOTH_CONVENTIONS                                                                  \
    (1U << X86_64_RBX | 1U << X86_64_RBP | 1U << X86_64_R12 | 1U << X86_64_R13 |                   \
     1U << X86_64_R14 | 1U << X86_64_R15)

#define PROCESSOR                                                                                  \
    .name = "x86-64", .machine = EM_X86_64, .registers = registers,                                \
    .unwound_registers = X86_64_RIP + 1, .pc = X86_64_RIP, .sp = X86_64_RSP,                       \
    .frame_pointer = X86_64_RBP, .result = X86_64_RAX, .first_vector = X86_64_XMM0,                \
    .vector_count = 16, .first_vector_in_dwarf = 17, .vectors_offset = 160, .vector_size = 16,     \
    .processor = TARGET_X86_64, .instructions = &x86_64_instructions, .link = X86_64_RIP

const struct arch arch_x86_64 = {
    PROCESSOR,
    .register_count = ARRAY_SIZE(registers),
    .kernel_slots = 27,
    .callee_saved = SAVED_IN_BOTH_CONVENTIONS,
    .arguments = system_v_arguments,
    .argument_count = ARRAY_SIZE(system_v_arguments),
    .red_zone = 128,
    .thread_pointer = X86_64_FS_BASE,
    .perf_register_mask = 0xff01ff,
    .perf_registers = perf_registers,
    .relative_relocation = R_X86_64_RELATIVE,
    .kernel = &x86_64_kernel,
};

#define XMM6_TO_XMM15 (UINT64_C(0xffc0) << X86_64_XMM0)

const struct arch arch_x86_64_windows = {
    PROCESSOR,
    .register_count = ARRAY_SIZE(registers) - 1, // The last one is Linux's alone.
    .callee_saved = SAVED_IN_BOTH_CONVENTIONS | 1U << X86_64_RSI | 1U << X86_64_RDI | XMM6_TO_XMM15,
    .arguments = windows_arguments,
    .argument_count = ARRAY_SIZE(windows_arguments),
    .thread_pointer = X86_64_GS_BASE,
};
