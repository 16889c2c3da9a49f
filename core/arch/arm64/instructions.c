// This file describes arm64's instructions, and knows the idioms of its compilers.

#include <capstone.h>
#include <ctype.h>

#include "core/arch/arm64/effects.h"
#include "core/arch/arm64/parts.h"

enum {
    NEAR = 64 * 1024, // No jump within a function is longer.
};

static unsigned register_size(const char *name)
{
    static const char kinds[] = "bhsdq";
    const char *kind = strchr(kinds, name[0]);
    return name[0] == 'w' ? 4 : name[0] == 'v' ? 16 : kind ? 1U << (kind - kinds) : 8;
}

// A load or a store of less than its register says so by its last letter.
static unsigned access_size(csh handle, const cs_insn *decoded)
{
    const cs_arm64_op *first = &decoded->detail->arm64.operands[0];
    const char *name = decoded->mnemonic;
    bool is_pair = string_starts_with(name + 2, "p") || string_starts_with(name + 2, "np");
    if (first->type != ARM64_OP_REG)
        return 0;
    unsigned size = string_ends_with(name, "b")    ? 1
                    : string_ends_with(name, "h")  ? 2
                    : string_ends_with(name, "sw") ? 4
                                                   : register_size(cs_reg_name(handle, first->reg));
    return is_pair ? 2 * size : size;
}

// Capstone's groups are incomplete for this processor.
static void describe(csh handle, const cs_insn *decoded, struct instruction *instruction)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    bool is_conditional = detail->cc != ARM64_CC_INVALID && detail->cc < ARM64_CC_AL;
    instruction->is_call = decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR;
    instruction->is_return = decoded->id == ARM64_INS_RET;
    instruction->is_jump =
        decoded->id == ARM64_INS_BR || (decoded->id == ARM64_INS_B && !is_conditional);
    instruction->is_branch |= instruction->is_call || instruction->is_jump;
    instruction->stores = string_starts_with(decoded->mnemonic, "st");
    bool is_literal = string_starts_with(decoded->mnemonic, "ldr") && detail->op_count == 2;
    for (const cs_arm64_op *operand = operands; operand < operands + detail->op_count; operand++) {
        if (operand->type == ARM64_OP_REG) {
            const char *name = cs_reg_name(handle, operand->reg);
            instruction->has_vector_operand |= strchr("bhsdqv", name[0]) && isdigit(name[1]);
            if (operand == operands && !instruction->stores && !instruction->is_branch)
                instruction->destination = name;
        }
        bool is_relative = operand->type == ARM64_OP_IMM &&
                           (instruction->is_branch || is_literal || decoded->id == ARM64_INS_ADR);
        if (is_relative)
            instruction->target = (uint64_t)operand->imm;
        if (operand->type == ARM64_OP_MEM)
            instruction->displacement = operand->mem.disp;
        if (operand->type == ARM64_OP_MEM || (is_relative && is_literal))
            instruction->access_size = access_size(handle, decoded);
    }
}

// An address is made by `adr`, or by `adrp` for its page and soon an `add` to that register.
static uint64_t find_use(struct bytes code, uint64_t start, uint64_t wanted)
{
    enum {
        MOST_BETWEEN = 16,
        WITHIN_PAGE = 0xfff,
    };
    for (size_t at = 0; at + ARM64_INSTRUCTION_SIZE <= code.size; at += ARM64_INSTRUCTION_SIZE) {
        uint32_t word = load_u32(code.data + at);
        if ((word & 0x1f000000) != 0x10000000)
            continue;
        uint64_t made = arm64_relative_address(word, start + at);
        bool is_page = word >> 31;
        if (!is_page && made == wanted)
            return start + at;
        if (!is_page || made != (wanted & ~(uint64_t)WITHIN_PAGE))
            continue;
        uint32_t add = 0x91000000 | (uint32_t)(wanted & WITHIN_PAGE) << 10 | (word & 0x1f) << 5;
        struct cursor later = cursor_at(code, at + ARM64_INSTRUCTION_SIZE);
        for (unsigned i = 0; i < MOST_BETWEEN; i++) {
            if (cursor_unsigned(&later, ARM64_INSTRUCTION_SIZE) >> 5 == add >> 5)
                return start + later.offset - ARM64_INSTRUCTION_SIZE;
        }
    }
    return 0;
}

// The jump follows an epilogue, or a thunk's moving of its arguments, or else it leads far away.
static bool ends_with_tail_call(const instructions *code, const struct instruction *next)
{
    (void)next;
    const struct instruction *last = vector_last(code);
    const struct instruction *first = code->items;
    while (first < last && string_starts_with(first->text, "mov "))
        first++;
    bool has_left =
        code->count > 1 && (first == last || string_starts_with(last[-1].text, "ldp x29, x30") ||
                            string_starts_with(last[-1].text, "add sp, sp"));
    return last->is_jump && (has_left || last->target - code->items->address > NEAR);
}

// A `nop` is no sign, since the linker leaves one wherever `adr` can replace two instructions.
static bool lies_between_functions(const struct instruction *instruction)
{
    return string_starts_with(instruction->text, "sub sp, sp") ||
           string_starts_with(instruction->text, "stp x29, x30");
}

const struct instruction_set arm64_instructions = {
    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,
    .shortest = ARM64_INSTRUCTION_SIZE,
    .longest = ARM64_INSTRUCTION_SIZE,
    .describe = describe,
    .resolve_addresses = arm64_resolve_addresses,
    .find_use = find_use,
    .ends_with_tail_call = ends_with_tail_call,
    .lies_between_functions = lies_between_functions,
    .apply = arm64_apply,
};
