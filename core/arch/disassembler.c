// This file decodes machine code with capstone, one instruction at a time.

#include "core/api/machine_code.h"

#include <capstone.h>
#include <stdio.h>

#include "core/arch/arch.h"

struct disassembler {
    csh handle;
    cs_insn *decoded;
};

struct error *disassembler_create(const struct arch *arch, struct disassembler **result)
{
    AUTO_DISASSEMBLER struct disassembler *made = ALLOCATED(calloc(1, sizeof(*made)));
    cs_err status =
        cs_open((cs_arch)arch->capstone_arch, (cs_mode)arch->capstone_mode, &made->handle);
    if (status != CS_ERR_OK)
        return error_create(ERROR_UNSUPPORTED, "capstone cannot decode %s: %s", arch->name,
                            cs_strerror(status));
    cs_option(made->handle, CS_OPT_DETAIL, CS_OPT_ON);
    made->decoded = ALLOCATED(cs_malloc(made->handle));
    *result = TAKE(made);
    return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    if (disassembler->decoded)
        cs_free(disassembler->decoded, 1);
    if (disassembler->handle)
        cs_close(&disassembler->handle);
    free(disassembler);
}

static void describe_x86_operands(csh handle, const cs_insn *decoded,
                                  struct instruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    instruction->is_jump = decoded->id == X86_INS_JMP;
    for (unsigned i = 0; i < x86->op_count && decoded->id != X86_INS_NOP; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_REG && i == 0)
            instruction->destination = cs_reg_name(handle, operand->reg);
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

bool disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address,
                         struct instruction *instruction)
{
    csh handle = disassembler->handle;
    cs_insn *decoded = disassembler->decoded;
    if (!cs_disasm_iter(handle, &code.data, &code.size, &address, decoded))
        return false;
    *instruction = (struct instruction){
        .address = decoded->address,
        .size = decoded->size,
        .is_call = cs_insn_group(handle, decoded, CS_GRP_CALL),
        .is_return = cs_insn_group(handle, decoded, CS_GRP_RET),
        .destination = "",
    };
    instruction->is_branch = instruction->is_call || cs_insn_group(handle, decoded, CS_GRP_JUMP);
    describe_x86_operands(handle, decoded, instruction);
    snprintf(instruction->text, sizeof(instruction->text), "%s%s%s", decoded->mnemonic,
             decoded->op_str[0] ? " " : "", decoded->op_str);
    return true;
}
