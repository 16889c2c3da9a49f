// A frame's state is what instructions have made of the registers and the stack, as far as
// unwinding needs that. Each processor applies its instructions to one.
#pragma once

#include "core/arch/arch.h"

enum {
    MOST_SAVED_SLOTS = 24
};

struct saved_slot {
    uint64_t address;
    uint64_t value;
    bool is_known;
};

struct frame_state {
    struct target *memory; // This has the slots that were not stored to. It may be NULL.
    struct registers registers;
    struct saved_slot slots[MOST_SAVED_SLOTS];
    size_t slot_count;
};

struct code_step {
    enum {
        STEP_ON,
        STEP_CALL,
        STEP_BRANCH, // It may go either way.
        STEP_JUMP,
        STEP_RETURN, // It leaves the function, perhaps by way of another, for the link register.
        STEP_CRASH,  // It traps, but its compiler did not know that.
        STEP_END,
    } kind;
    unsigned size;
    uint64_t target; // It is 0 if the instruction does not say where it leads.
};

void frame_state_forget(struct frame_state *state, uint64_t registers);

// This sets a register to the sum of another and a constant.
void frame_state_add(struct frame_state *state, unsigned number, unsigned source, uint64_t addend);

// These two move a register to and from a slot at that distance from the stack pointer `sp`.
void frame_state_store(struct frame_state *state, unsigned number, unsigned sp, uint64_t offset);
void frame_state_load(struct frame_state *state, unsigned number, unsigned sp, uint64_t offset);
