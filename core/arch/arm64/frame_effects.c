// This file applies arm64's instructions to a frame's state. It goes by their encodings, since
// capstone does not know all of them.

#include "core/arch/arm64/effects.h"
#include "core/arch/arm64/parts.h"
#include "core/arch/frame_state.h"

#define STACK_POINTER (UINT64_C(1) << ARM64_SP)

static uint64_t signed_field(uint32_t word, unsigned first, unsigned bits)
{
    uint64_t field = word >> first & ((1U << bits) - 1);
    return field - (field >> (bits - 1) << bits);
}

// The result is false if the instruction only goes on to the next.
static bool find_flow(uint32_t word, uint64_t address, struct code_step *step)
{
    // Linkers' stubs, and tail calls, jump through these two.
    bool is_tail_call = arm64_register_at(word, FIELD_BASE) >> 1 == 16 >> 1;
    if ((word & 0x7c000000) == 0x14000000) { // It is `b` or `bl`.
        step->kind = word >> 31 ? STEP_CALL : STEP_JUMP;
        step->target = address + signed_field(word, 0, 26) * ARM64_INSTRUCTION_SIZE;
    } else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) {
        bool tests_bit = (word & 0x7e000000) == 0x36000000;
        step->kind = STEP_BRANCH;
        step->target =
            address + signed_field(word, 5, tests_bit ? 14 : 19) * ARM64_INSTRUCTION_SIZE;
    } else if ((word & 0xfe800000) == 0xd6000000) { // It is `br`, `blr` or `ret`, perhaps signed.
        step->kind = word >> 21 & 1                   ? STEP_CALL
                     : word >> 22 & 1 || is_tail_call ? STEP_RETURN
                                                      : STEP_JUMP;
    } else if (word >> 21 == 0xd4200000 >> 21 || word >> 16 == 0) { // It is `brk` or `udf`.
        step->kind = STEP_END;
    }
    return step->kind != STEP_ON;
}

struct stack_access {
    unsigned count; // So many whole general registers are moved.
    bool loads;
    uint64_t offset;
    uint64_t advance; // The stack pointer then changes by so much.
};

static struct stack_access find_access(uint32_t word)
{
    bool is_vector = word >> 26 & 1;
    struct stack_access access = {.loads = word >> 22 & 1};
    unsigned indexing = 0;                   // It is 1 after the access, and 3 before.
    if ((word & 0x3a000000) == 0x28000000) { // It moves a pair.
        unsigned scale = 2 + (word >> (is_vector ? 30 : 31));
        access.count = !is_vector && word >> 30 == 2 ? 2 : 0;
        access.offset = signed_field(word, 15, 7) << scale;
        indexing = word >> 23 & 3;
    } else if ((word & 0x3b200000) == 0x38000000) {
        access.count = (word & 0xffa00000) == 0xf8000000;
        access.offset = signed_field(word, 12, 9);
        indexing = word >> 10 & 3;
    } else if ((word & 0xff800000) == 0xf9000000) {
        access.count = 1;
        access.offset = (word >> 10 & 0xfff) * sizeof(uint64_t);
    }
    access.advance = indexing & 1 ? access.offset : 0;
    access.offset = indexing == 1 ? 0 : access.offset;
    return access;
}

static void access_stack(uint32_t word, struct frame_state *state)
{
    struct stack_access access = find_access(word);
    for (unsigned i = 0; i < access.count; i++) {
        unsigned number = arm64_register_at(word, i ? FIELD_PAIRED : FIELD_FIRST);
        if (number >= ARM64_X19 && number <= ARM64_LR)
            (access.loads ? frame_state_load : frame_state_store)(
                state, number, ARM64_SP, access.offset + i * sizeof(uint64_t));
    }
    frame_state_add(state, ARM64_SP, ARM64_SP, access.advance);
}

// A large frame's size is first put in a register.
static void change_registers(uint32_t word, struct frame_state *state)
{
    struct arm64_effect effect = arm64_effect_of(word);
    unsigned first = arm64_register_at(word, FIELD_FIRST);
    unsigned third = arm64_register_at(word, FIELD_THIRD);
    uint64_t amount = state->registers.values[third];
    bool is_hint = (word & 0xfffff01f) == 0xd503201f; // Signing leaves the address itself.
    // These are additions, logic with a constant, and addvl. Elsewhere that number is xzr's.
    bool may_set_stack = (word & 0x3f000000) == 0x11000000 || (word & 0x3fe00000) == 0x0b200000 ||
                         ((word & 0x1f800000) == 0x12000000 && (word >> 29 & 3) != 3) ||
                         (word & 0xffa0f800) == 0x04205000;
    if (effect.kind == EFFECT_ADD) {
        frame_state_add(state, first, effect.source, effect.addend);
    } else if ((word & 0xbfe0fc00) == 0x8b206000 && registers_have(&state->registers, third) &&
               third != ARM64_SP) {
        frame_state_add(state, first, arm64_register_at(word, FIELD_BASE),
                        word >> 30 & 1 ? -amount : amount);
    } else if ((word & 0x7fe00000) == 0x52800000 && first != ARM64_SP) {
        registers_set(&state->registers, first, word >> 5 & UINT16_MAX);
    } else if (!is_hint) {
        frame_state_forget(state, effect.written & ~(may_set_stack ? 0 : STACK_POINTER));
    }
    if (effect.kind == EFFECT_ACCESS && effect.source == ARM64_SP)
        access_stack(word, state);
}

void arm64_apply(struct disassembler *disassembler, struct bytes code, uint64_t address,
                 struct frame_state *state, struct code_step *step)
{
    (void)disassembler;
    if (code.size < ARM64_INSTRUCTION_SIZE)
        return;
    *step = (struct code_step){.size = ARM64_INSTRUCTION_SIZE};
    if (!find_flow(load_u32(code.data), address, step))
        change_registers(load_u32(code.data), state);
}
