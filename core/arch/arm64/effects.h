// This file tells from an instruction's encoding what it does with the general registers. It may
// count one too many as written, and never one too few.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// An instruction has the numbers of its registers from these bits on.
enum arm64_field {
    FIELD_FIRST = 0,
    FIELD_BASE = 5,
    FIELD_PAIRED = 10,
    FIELD_THIRD = 16,
};

static inline unsigned arm64_register_at(uint32_t word, enum arm64_field field)
{
    return word >> field & 0x1f;
}

static inline bool arm64_accesses_memory(uint32_t word)
{
    return (word & 0x0a000000) == 0x08000000;
}

struct arm64_effect {
    enum {
        EFFECT_OTHER,
        EFFECT_RELATIVE, // It is `adr` or `adrp`.
        EFFECT_COPY,     // The first register gets all of `source`.
        EFFECT_ADD,      // The first register gets `source` plus `addend`.
        EFFECT_ACCESS,   // It accesses memory at a fixed distance from `source`.
    } kind;
    unsigned source;
    uint64_t addend;
    bool loads_word; // The access is a plain `ldr` of a whole general register.

    // These have a bit for each register. The operands are read, and not as the base of an access.
    // What a callee does is left out.
    uint32_t written;
    uint32_t operands;
};

struct arm64_effect arm64_effect_of(uint32_t word);

// This gives the result of an `adr` or an `adrp` at that address.
uint64_t arm64_relative_address(uint32_t word, uint64_t address);
