#include "runtimes/dotnet/nativeaot/arm64/words.h"

static unsigned bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int64_t)bits(word, lowest, count) -
           ((int64_t)bits(word, lowest + count - 1, 1) << count);
}

uint32_t word_at(struct module *module, uint64_t address)
{
    struct bytes code = module_constant_bytes(module, address);
    return code.size >= ARM64_INSTRUCTION_SIZE ? load_u32(code.data) : 0;
}

bool word_is_direct_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000;
}

bool word_is_call(uint32_t word)
{
    return word_is_direct_call(word) || (word & 0xfffffc1f) == 0xd63f0000;
}

// The two others authenticate the return address first.
bool word_is_return(uint32_t word)
{
    return word == 0xd65f03c0 || word == 0xd65f0bff || word == 0xd65f0fff;
}

bool word_is_jump(uint32_t word)
{
    return (word & 0xfc000000) == 0x14000000;
}

bool word_is_indirect_jump(uint32_t word)
{
    return (word & 0xfffffc1f) == 0xd61f0000;
}

uint64_t word_branch_target(uint32_t word, uint64_t address)
{
    int64_t distance;
    if (word_is_jump(word))
        distance = signed_bits(word, 0, 26);
    else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        distance = signed_bits(word, 5, 19);
    else if ((word & 0x7e000000) == 0x36000000)
        distance = signed_bits(word, 5, 14);
    else
        return 0;
    return address + (uint64_t)(distance * ARM64_INSTRUCTION_SIZE);
}

bool word_is_addition(uint32_t word, struct addition *addition)
{
    int64_t amount = (int64_t)bits(word, 10, 12) << (bits(word, 22, 1) ? 12 : 0);
    *addition =
        (struct addition){bits(word, 0, 5), bits(word, 5, 5), bits(word, 30, 1) ? -amount : amount};
    return (word & 0xbf800000) == 0x91000000;
}

bool word_is_transfer(uint32_t word, struct transfer *transfer)
{
    enum {
        ADVANCES_AFTER = 1,
        ADVANCES_BEFORE = 3,
    };
    bool is_vector = bits(word, 26, 1);
    unsigned mode = 0;
    *transfer = (struct transfer){.loads = bits(word, 22, 1),
                                  .base = bits(word, 5, 5),
                                  .registers = {bits(word, 0, 5), bits(word, 10, 5)}};
    if ((word & 0x3a000000) == 0x28000000) {
        unsigned scale = 2 + (is_vector ? bits(word, 30, 2) : bits(word, 31, 1));
        transfer->offset = signed_bits(word, 15, 7) * (1 << scale);
        transfer->count = !is_vector && bits(word, 31, 1) ? 2 : 0;
        mode = bits(word, 23, 2);
    } else if ((word & 0x3b200000) == 0x38000000) {
        transfer->offset = signed_bits(word, 12, 9);
        transfer->count = (word & 0xc4800000) == 0xc0000000;
        mode = bits(word, 10, 2);
    } else if ((word & 0xff800000) == 0xf9000000) {
        transfer->offset = (int64_t)(bits(word, 10, 12) * sizeof(uint64_t));
        transfer->count = 1;
    } else {
        return false;
    }
    transfer->advance = mode == ADVANCES_AFTER || mode == ADVANCES_BEFORE ? transfer->offset : 0;
    transfer->offset = mode == ADVANCES_AFTER ? 0 : transfer->offset;
    return true;
}

// It adds or subtracts a register, or aligns with `and`.
bool word_computes_stack_pointer(uint32_t word)
{
    return (word & 0xbfe0001f) == 0x8b20001f || (word & 0xff80001f) == 0x9200001f;
}
