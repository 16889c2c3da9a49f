// Decodes machine code one instruction at a time.
#pragma once

#include "core/arch/arch.h"
#include "core/base/error.h"

struct instruction {
    uint64_t address;
    unsigned size;
    char text[200];

    // Where it branches to, or the data that it addresses relative to itself; 0 if neither.
    uint64_t target;
    bool is_branch;
    bool is_call;
    bool is_jump; // one that is always taken
    bool is_return;

    // Of its operand in memory: the bytes accessed, which are none if only the address is taken,
    // and the offset from a base register.
    unsigned access_size;
    bool stores;
    int64_t displacement;

    const char *destination; // the name of the register that is its first operand; "" if none
};

struct disassembler;

struct error *disassembler_create(const struct arch *arch, struct disassembler **result) MUST_CHECK;
void disassembler_destroy(struct disassembler *disassembler);

static inline void disassembler_destroy_indirect(struct disassembler **disassembler)
{
    disassembler_destroy(*disassembler);
}

#define AUTO_DISASSEMBLER CLEANUP(disassembler_destroy_indirect)

// False if the code does not begin with a whole, valid instruction.
bool disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address,
                         struct instruction *instruction);
