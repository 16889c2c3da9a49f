// This file reduces an instruction to what it does to the stack, the general registers and the flow
// of control, which is all that unwinding needs of it.
#pragma once

#include "core/plugin.h"

enum operand_kind {
    OPERAND_OTHER, // Its value cannot be followed.
    OPERAND_NUMBER,
    OPERAND_REGISTER,
    OPERAND_MEMORY, // It is the word at a register plus the number.
};

struct operand {
    enum operand_kind kind;
    unsigned base;
    uint64_t number;
};

enum effect_kind {
    EFFECT_NONE,
    EFFECT_MOVE,
    EFFECT_ADDRESS, // The destination gets the address of the source.
    EFFECT_ADD,
    EFFECT_SUBTRACT,
    EFFECT_AND,
    EFFECT_PUSH, // The operand of a push or a jump is `destination` too.
    EFFECT_POP,
    EFFECT_LEAVE,
    EFFECT_CALL,
    EFFECT_RETURN,
    EFFECT_JUMP,
    EFFECT_BRANCH,
    EFFECT_TRAP, // Nothing runs after it. Bytes that are no instruction count as one.
};

struct effect {
    enum effect_kind kind;
    unsigned size;
    struct operand destination;
    struct operand source;
};

enum {
    GENERAL_REGISTERS = X86_64_R15 + 1,
    LONGEST_INSTRUCTION = 15,
};

struct effect effect_decode(struct disassembler *disassembler, struct bytes code, uint64_t address);
