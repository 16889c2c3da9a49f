#include "core/arch/disassembler.h"

#include <capstone.h>
#include <stdio.h>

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

static uint64_t x86_target(const cs_insn *decoded, bool is_branch)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    for (unsigned i = 0; i < x86->op_count; i++) {
        const cs_x86_op *operand = &x86->operands[i];
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return decoded->address + decoded->size + (uint64_t)operand->mem.disp;
        if (operand->type == X86_OP_IMM && is_branch)
            return (uint64_t)operand->imm;
    }
    return 0;
}

bool disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address,
                         struct instruction *instruction)
{
    csh handle = disassembler->handle;
    cs_insn *decoded = disassembler->decoded;
    if (!cs_disasm_iter(handle, &code.data, &code.size, &address, decoded))
        return false;
    instruction->address = decoded->address;
    instruction->size = decoded->size;
    instruction->is_return = cs_insn_group(handle, decoded, CS_GRP_RET);
    instruction->is_branch =
        cs_insn_group(handle, decoded, CS_GRP_JUMP) || cs_insn_group(handle, decoded, CS_GRP_CALL);
    instruction->target = x86_target(decoded, instruction->is_branch);
    snprintf(instruction->text, sizeof(instruction->text), "%s%s%s", decoded->mnemonic,
             decoded->op_str[0] ? " " : "", decoded->op_str);
    return true;
}
