// An effect is what an instruction does to the stack, the general registers and the flow of
// control, which is all that unwinding needs of it.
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
    EFFECT_FAR_JUMP, // Its target is a fixed address, which the code has put in a register.
    EFFECT_BRANCH,
    EFFECT_TRAP, // Nothing runs after it. Bytes that are no instruction count as one.

    // These two change nothing, and mark where the interpreter builds a frame and takes it down.
    EFFECT_BUILD,
    EFFECT_DISMANTLE,
};

struct effect {
    enum effect_kind kind;
    unsigned size; // It is that of the instruction.
    struct operand destination;
    struct operand source;
};

// An instruction may have several effects, in order. Only the first can be on the flow of control.
enum {
    MOST_EFFECTS = 3
};
