#include "core/arch/arm64/effects.h"

#include "core/api/arm64.h"

static uint32_t bit_of(uint32_t word, enum arm64_field field)
{
    return UINT32_C(1) << arm64_register_at(word, field);
}

static bool has_bit(uint32_t word, unsigned number)
{
    return word >> number & 1;
}

uint64_t arm64_relative_address(uint32_t word, uint64_t address)
{
    enum {
        PAGE_BITS = 12,
        DISTANCE_BITS = 21,
    };
    uint64_t distance = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);
    distance -= (distance >> (DISTANCE_BITS - 1)) << DISTANCE_BITS;
    return has_bit(word, 31) ? ((address >> PAGE_BITS) + distance) << PAGE_BITS
                             : address + distance;
}

static struct arm64_effect with_immediate(uint32_t word)
{
    struct arm64_effect effect = {.source = arm64_register_at(word, FIELD_BASE),
                                  .written = bit_of(word, FIELD_FIRST)};
    bool is_constant = (word & 0x1f800000) == 0x12800000;
    if ((word & 0x1f000000) == 0x10000000)
        effect.kind = EFFECT_RELATIVE;
    else if (!is_constant)
        effect.operands = bit_of(word, FIELD_BASE);
    if ((word & 0xbf800000) == 0x91000000) {
        uint64_t amount = (uint64_t)(word >> 10 & 0xfff) << (has_bit(word, 22) ? 12 : 0);
        effect.kind = EFFECT_ADD;
        effect.addend = has_bit(word, 30) ? -amount : amount;
    }
    return effect;
}

static struct arm64_effect with_registers(uint32_t word)
{
    bool only_compares = (word & 0x1fe00000) == 0x1a400000;
    bool multiplies = (word & 0x1f000000) == 0x1b000000;
    return (struct arm64_effect){.kind =
                                     (word & 0xffe0ffe0) == 0xaa0003e0 ? EFFECT_COPY : EFFECT_OTHER,
                                 .source = arm64_register_at(word, FIELD_THIRD),
                                 .written = only_compares ? 0 : bit_of(word, FIELD_FIRST),
                                 .operands = bit_of(word, FIELD_BASE) | bit_of(word, FIELD_THIRD) |
                                             (multiplies ? bit_of(word, FIELD_PAIRED) : 0)};
}

// Only conversions and the moves of one element cross between the two kinds of register.
static struct arm64_effect with_vectors(uint32_t word)
{
    enum {
        TOWARDS_VECTORS = 1 << 2 | 1 << 3 | 1 << 7 // These are scvtf, ucvtf and one fmov.
    };
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    bool is_towards = converts && has_bit(TOWARDS_VECTORS, word >> 16 & 7);
    bool writes = (converts && !is_towards) || (word & 0xbfe0ec00) == 0x0e002c00;
    return (struct arm64_effect){.written = writes ? bit_of(word, FIELD_FIRST) : 0,
                                 .operands = is_towards ? bit_of(word, FIELD_BASE) : 0};
}

static struct arm64_effect with_memory(uint32_t word)
{
    bool is_vector = has_bit(word, 26);
    uint32_t base = bit_of(word, FIELD_BASE);
    uint32_t third = bit_of(word, FIELD_THIRD);
    uint32_t data = bit_of(word, FIELD_FIRST);
    bool loads = word >> 22 & 3;
    struct arm64_effect effect = {.kind = EFFECT_ACCESS,
                                  .source = arm64_register_at(word, FIELD_BASE),
                                  .loads_word = (word & 0xffc00000) == 0xf9400000};
    if ((word & 0x3b000000) == 0x39000000 || (word & 0x3f200c00) == 0x19000000) {
        // The offset is scaled, or the access is an ordered one with a short offset.
    } else if ((word & 0x3b200000) == 0x38000000) { // The offset is short, and may be kept.
        effect.written = has_bit(word, 10) ? base : 0;
    } else if ((word & 0x3b200c00) == 0x38200800) { // The offset is a register.
        effect = (struct arm64_effect){.operands = base | third};
    } else if ((word & 0x3f200c00) == 0x38200000) { // It is atomic.
        loads = true;
        effect.operands = third;
    } else if ((word & 0x38000000) == 0x28000000) { // It moves a pair.
        loads = has_bit(word, 22);
        data |= bit_of(word, FIELD_PAIRED);
        effect.written = has_bit(word, 23) ? base : 0;
    } else if ((word & 0x3f000000) == 0x08000000) { // It is ordered, exclusive, or compares.
        loads = has_bit(word, 22);
        data |= bit_of(word, FIELD_PAIRED);
        effect.written = third | (has_bit(word, 21) ? third << 1 : 0);
    } else if ((word & 0x3b000000) == 0x18000000) { // It loads a literal.
        loads = true;
        effect = (struct arm64_effect){0};
    } else {
        return (struct arm64_effect){.written = data | base | third, .operands = base};
    }
    if (!is_vector)
        *(loads ? &effect.written : &effect.operands) |= data;
    return effect;
}

static struct arm64_effect with_control(uint32_t word)
{
    enum {
        SIGNED_BY_HINTS = 1 << 17 | 1 << ARM64_LR
    };
    if ((word & 0xff000000) == 0xd4000000) // It is a system call, or a trap.
        return (struct arm64_effect){.written = 1 << ARM64_X0};
    if ((word & 0xff200000) == 0xd5200000) // It reads a register of the system.
        return (struct arm64_effect){.written = bit_of(word, FIELD_FIRST)};
    bool is_hint = (word & 0xfffff01f) == 0xd503201f && word != 0xd503201f;
    return (struct arm64_effect){.written = is_hint ? SIGNED_BY_HINTS : 0};
}

struct arm64_effect arm64_effect_of(uint32_t word)
{
    if ((word & 0x1c000000) == 0x10000000)
        return with_immediate(word);
    if ((word & 0x1c000000) == 0x14000000)
        return with_control(word);
    if (arm64_accesses_memory(word))
        return with_memory(word);
    if ((word & 0x0e000000) == 0x0a000000)
        return with_registers(word);
    if ((word & 0x0e000000) == 0x0e000000)
        return with_vectors(word);
    return (struct arm64_effect){.written = bit_of(word, FIELD_FIRST)};
}
