// This file reads the few instructions of arm64 that make and leave frames.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// The result is 0, which is no instruction, if the module has no code there.
uint32_t word_at(struct module *module, uint64_t address);

bool word_is_direct_call(uint32_t word);
bool word_is_call(uint32_t word);
bool word_is_return(uint32_t word);
bool word_is_jump(uint32_t word); // Such a jump has its target in it.
bool word_is_indirect_jump(uint32_t word);

// The result is 0 unless the instruction is a jump or a conditional branch.
uint64_t word_branch_target(uint32_t word, uint64_t address);

// This is an `add` or a `sub` of a constant, which is also how sp is moved to or from a register.
struct addition {
    unsigned result;
    unsigned source;
    int64_t amount;
};

bool word_is_addition(uint32_t word, struct addition *addition);

// This is a load or a store of one register or two, at a constant distance from another.
struct transfer {
    bool loads;
    unsigned base;
    int64_t offset;
    int64_t advance; // This is added to the base afterwards.
    unsigned count;  // It counts only whole general registers.
    unsigned registers[2];
};

bool word_is_transfer(uint32_t word, struct transfer *transfer);

// This says whether the instruction computes sp from other registers.
bool word_computes_stack_pointer(uint32_t word);
