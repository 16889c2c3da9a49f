#include "core/arch/x86_64.h"

#include <capstone.h>
#include <elf.h>

#include "core/base/cleanup.h"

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

static bool has_clone_call(struct bytes code)
{
    // mov eax, NUMBER; syscall
    static const uint8_t clone[] = {0xb8, 0x38, 0x00, 0x00, 0x00, 0x0f, 0x05};
    static const uint8_t clone3[] = {0xb8, 0xb3, 0x01, 0x00, 0x00, 0x0f, 0x05};
    return memmem(code.data, code.size, clone, sizeof(clone)) ||
           memmem(code.data, code.size, clone3, sizeof(clone3));
}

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
    .thread_pointer = X86_64_FS_BASE,
    .perf_register_mask = 0xff01ff,
    .perf_registers = perf_registers,
    .result = X86_64_RAX,
    .first_vector = X86_64_XMM0,
    .vector_count = 16,
    .first_vector_in_dwarf = 17,
    .vectors_offset = 160,
    .vector_size = 16,
    .relative_relocation = R_X86_64_RELATIVE,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .longest_instruction = 15,
    .has_clone_call = has_clone_call,
};
