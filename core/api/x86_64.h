// This header numbers the registers of the x86-64 processor, as struct registers has them.
#pragma once

// The first seventeen are the System V ABI's DWARF numbers.
enum x86_64_register {
    X86_64_RAX,
    X86_64_RDX,
    X86_64_RCX,
    X86_64_RBX,
    X86_64_RSI,
    X86_64_RDI,
    X86_64_RBP,
    X86_64_RSP,
    X86_64_R8,
    X86_64_R9,
    X86_64_R10,
    X86_64_R11,
    X86_64_R12,
    X86_64_R13,
    X86_64_R14,
    X86_64_R15,
    X86_64_RIP,
    X86_64_EFLAGS,
    X86_64_CS,
    X86_64_SS,
    X86_64_FS_BASE,
    X86_64_GS_BASE,
    X86_64_ORIG_RAX,
    X86_64_XMM0,
};

// These are those numbers by the processor's own, which unwind data and .NET's GC info use.
static const unsigned register_numbers[] = {
    X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI,
    X86_64_R8,  X86_64_R9,  X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15,
};
