// The JVM records nothing of what its code does to the stack between calls. This file finds out by
// running the code onward from a frame's registers, on paper, until the shape of the frame is
// plain. Conditions are not followed: every way from an instruction leaves the stack alike.
#pragma once

#include "runtimes/hotspot/code/points.h"

enum {
    MOST_STORES = 96
};

// This is the processor, and what has been written to the stack, partway along one way.
struct machine_state {
    struct registers registers;
    struct stack_store {
        uint64_t address;
        uint64_t word;
        bool is_known;
    } stores[MOST_STORES];
    size_t store_count;
    unsigned calm_steps; // So many instructions have passed since the stack pointer last changed.
};

// The state is as it was before the instruction, but for the program counter, which is past it.
enum milestone {
    MILESTONE_CALL,
    MILESTONE_BUILD, // The interpreter is about to point to a new frame.
    MILESTONE_LEAVE,
    MILESTONE_RETURN,
    MILESTONE_JUMP_OUT,      // The code jumps to a fixed address in another blob.
    MILESTONE_JUMP_REGISTER, // The program counter is the register's value, or else unknown.
    MILESTONE_JUMP_TABLE,
    MILESTONE_CALM, // The stack pointer has stayed put for some dozens of instructions.
    MILESTONE_LOOP, // The way has come back to an instruction that was run before.
};

enum verdict {
    VERDICT_GO_ON, // Where the way cannot go on, another is tried.
    VERDICT_ACCEPT,
    VERDICT_REFUSE, // No other way is tried.
};

typedef enum verdict milestone_judge(void *context, enum milestone milestone,
                                     const struct machine_state *state);

// The result says whether the judge has accepted a milestone.
bool emulator_run(struct hotspot *jvm, const struct code_point *point,
                  const struct physical_frame *frame, milestone_judge *judge, void *context);

// This reads a word of the stack as the state has it. The result is false if that is unknown.
bool machine_load(struct hotspot *jvm, const struct machine_state *state, uint64_t address,
                  uint64_t *word);

void emulator_destroy(struct emulator *emulator);
