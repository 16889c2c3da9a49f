// This file reads the unwind data of Windows on arm64, which managed code has on Linux too. Each
// code stands for one instruction of a prologue or an epilogue.
#pragma once

#include "core/plugin.h"

enum {
    NO_REGISTER = MOST_REGISTERS,
    MOST_UNWIND_STEPS = 128, // No compiler's prologue comes near this.
};

// Undoing a step loads its registers from the stack pointer plus `offset`, and then raises that
// pointer by `released`. One that sets the frame pointer has put it `offset` above the other.
struct unwind_step {
    uint8_t registers[2];
    bool sets_frame;
    uint32_t offset;
    uint32_t released;
};

// The steps are in the order in which they are undone.
struct unwind_steps {
    struct unwind_step items[MOST_UNWIND_STEPS];
    size_t count;
    size_t own_count; // The function has instructions for so many. A fragment inherits the rest.
};

// This is an entry of a table of runtime functions. Its members count from the base of its code.
struct arm64_function_entry {
    uint32_t start;
    uint32_t unwind_data; // Unless its two low bits are 0, it is no address but the data, packed.
};

// These two are as in struct clr_processor.
struct error *arm64_read_function(struct pe_memory memory, uint64_t base, uint64_t entry,
                                  struct runtime_function *function, bool *is_fragment) MUST_CHECK;
struct error *arm64_find_gc_info(struct pe_memory memory, uint64_t unwind_data, uint64_t *gc_info)
    MUST_CHECK;

struct error *arm64_read_prologue(struct pe_memory memory, uint64_t base,
                                  struct runtime_function function, struct unwind_steps *steps)
    MUST_CHECK;

// This gives the steps of the epilogue that has the instruction with this index in the function,
// and how many of them are done. `done` is SIZE_MAX if the instruction is in none.
struct error *arm64_find_epilogue(struct pe_memory memory, uint64_t base,
                                  struct runtime_function function, uint64_t instruction,
                                  struct unwind_steps *steps, size_t *done) MUST_CHECK;
