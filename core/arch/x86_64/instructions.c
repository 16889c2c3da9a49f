// This file describes x86-64's instructions, and knows the idioms of its compilers.

#include <capstone.h>

#include "core/arch/x86_64/parts.h"

enum {
    VECTOR_SIZE = 16,
    NEAR = 64 * 1024, // No jump within a function is longer.
};

static void describe(csh handle, const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    instruction->is_jump = decoded->id == X86_INS_JMP;
    for (unsigned i = 0; i < x86->op_count && decoded->id != X86_INS_NOP; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_REG && i == 0)
            instruction->destination = cs_reg_name(handle, operand->reg);
        if (operand->type == X86_OP_REG)
            instruction->has_vector_operand |= operand->size >= VECTOR_SIZE;
        if (operand->type == X86_OP_IMM && instruction->is_branch)
            instruction->target = (uint64_t)operand->imm;
        if (operand->type != X86_OP_MEM)
            continue;
        instruction->access_size = decoded->id == X86_INS_LEA ? 0 : operand->size;
        instruction->stores = i == 0 && decoded->id == X86_INS_MOV;
        if (operand->mem.base == X86_REG_RIP)
            instruction->target = decoded->address + decoded->size + (uint64_t)operand->mem.disp;
        else
            instruction->displacement = operand->mem.disp;
    }
}

static uint64_t find_use(struct bytes code, uint64_t start, uint64_t wanted)
{
    // This is the encoding of `lea REGISTER, [rip + DISTANCE]`.
    struct load_address {
        uint8_t prefix;
        uint8_t opcode;
        uint8_t operands;
        int32_t distance;
    } __attribute__((packed)) load;
    enum {
        LEA = 0x8d
    };
    for (size_t at = 0; at + sizeof(load) <= code.size; at++) {
        memcpy(&load, code.data + at, sizeof(load));
        if (load.opcode == LEA &&
            start + at + sizeof(load) + (uint64_t)(int64_t)load.distance == wanted)
            return start + at;
    }
    return 0;
}

// A thunk is one jump, which leads far away or has the padding between functions after it.
static bool ends_with_tail_call(const instructions *code, const struct instruction *next)
{
    const struct instruction *last = vector_last(code);
    if (code->count > 1)
        return last->is_jump && string_equal(last[-1].text, "pop rbp");
    return last->is_jump &&
           (last->target - last->address > NEAR || string_equal(next->text, "int3"));
}

static bool lies_between_functions(const struct instruction *instruction)
{
    return string_starts_with(instruction->text, "nop") ||
           string_equal(instruction->text, "int3") || string_equal(instruction->text, "push rbp");
}

const struct instruction_set x86_64_instructions = {
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .shortest = 1,
    .longest = 15,
    .describe = describe,
    .find_use = find_use,
    .ends_with_tail_call = ends_with_tail_call,
    .lies_between_functions = lies_between_functions,
    .apply = x86_64_apply,
    .find_frame_pointer = x86_64_find_frame_pointer,
};
