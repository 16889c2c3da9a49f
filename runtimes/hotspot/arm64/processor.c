#include "runtimes/hotspot/arm64/processor.h"

#include "runtimes/hotspot/arm64/parts.h"

enum {
    LONGEST_EPILOGUE = 8
};

static bool follows_call(struct hotspot *jvm, uint64_t address)
{
    uint32_t word = arm64_instruction_at(jvm, address - ARM64_INSTRUCTION_SIZE);
    return (word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000;
}

// Once its frame is freed, a method only checks its return address, polls for a safepoint, and
// returns.
static bool is_in_epilogue(struct hotspot *jvm, uint64_t address)
{
    static const struct {
        uint32_t mask;
        uint32_t bits;
    } steps[] = {
        {0xfffff01f, 0xd503201f}, // hint
        {0xffff0000, 0xdac10000}, // autia
        {0xffffffff, 0xf94003df}, // ldr xzr, [x30]
        {0xffc003ff, 0xf9400388}, // ldr x8, [x28, #offset]
        {0xffffffff, 0xeb2863ff}, // cmp sp, x8
        {0xff00001f, 0x54000008}, // b.hi
    };
    for (uint64_t i = 0; i < LONGEST_EPILOGUE; i++) {
        uint32_t word = arm64_instruction_at(jvm, address + i * ARM64_INSTRUCTION_SIZE);
        bool is_step = false;
        array_each (step, steps)
            is_step |= (word & step->mask) == step->bits;
        if (!is_step)
            return word == 0xd65f03c0;
    }
    return false;
}

// The code takes the table's address, loads a count of instructions from it, takes the address from
// which that counts, adds the two, and jumps.
static uint64_t find_case(struct hotspot *jvm, const instructions *code, uint32_t number)
{
    uint64_t table = 0;
    vector_each (each, code) {
        if (each + 3 > vector_last(code))
            break;
        uint64_t count;
        unsigned size = each->access_size;
        if (table && size && size <= sizeof(uint32_t) && string_starts_with(each[1].text, "adr ") &&
            each[3].is_jump &&
            !error_consume(
                target_read_unsigned(jvm->target, table + (uint64_t)number * size, size, &count)))
            return each[1].target +
                   (uint64_t)sign_extend(count, size * CHAR_BIT) * ARM64_INSTRUCTION_SIZE;
        table = each->target && !each->is_branch ? each->target : table;
    }
    return 0;
}

const struct jvm_processor jvm_arm64 = {
    .name = "arm64",
    .oldest_version = 17,
    .newest_version = 25,
    .frame_words =
        {
            [FRAME_CALLER_STACK] = -1,
            [FRAME_LAST_OPERAND] = -2,
            [FRAME_METHOD] = -3,
            [FRAME_MIRROR] = -6,
            [FRAME_FIRST_LOCAL] = -8,
            [FRAME_INSTRUCTION] = -9,
            [FRAME_LAST_MONITOR] = -10,
        },
    .instruction_register = ARM64_BYTECODE,
    .frame_pointer_location = 2 * ARM64_FP,
    .kept_registers = {ARM64_CALLER_STACK, ARM64_CONTINUATION},
    .kept_count = 2,
    .z_inverted_bits = 0xf000,
    .follows_call = follows_call,
    .is_in_epilogue = is_in_epilogue,
    .decode = jvm_arm64_decode,
    .follow_code = jvm_arm64_follow_code,
    .find_case = find_case,
};
