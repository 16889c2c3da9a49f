// This file decodes bytecode, as the JVM has rewritten it, into what each instruction does to a
// frame's slots.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These letters say what a slot holds. A long and a double take two slots.
enum {
    SLOT_REFERENCE = 'r',
    SLOT_VALUE = 'v',
};

struct bytecode {
    struct hotspot *jvm;
    uint64_t pool;
    struct bytes code;
};

struct java_instruction {
    uint32_t next;      // It is 0 unless the following instruction may run next.
    uint32_t pops;      // It counts slots of the expression stack.
    const char *pushes; // A digit stands for a copy of a popped slot, the deepest being 0.
    bool is_store;      // Its `pushes` go to the locals from `local` on, and not to the stack.
    uint32_t local;
    char stored; // It is the descriptor of the primitive that it stores, or 0.
    bool is_call;
    bool may_throw; // The JVM's own analysis lets it reach a handler.
    VECTOR(uint32_t) targets;
};

// The instruction's vector is reused, and the caller frees it. Subroutines and breakpoints fail.
struct error *java_instruction_decode(const struct bytecode *bytecode, uint32_t position,
                                      struct java_instruction *instruction) MUST_CHECK;

// This gives the slots of the type that a descriptor starts with, and moves past that type.
const char *descriptor_take_slots(const char **descriptor);
