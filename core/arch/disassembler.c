// This file decodes machine code with capstone, one instruction at a time.

#include "core/api/machine_code.h"

#include <capstone.h>
#include <stdio.h>

#include "core/arch/arch.h"

struct disassembler {
    const struct instruction_set *set;
    csh handle;
    cs_insn *decoded;
};

struct error *disassembler_create(const struct arch *arch, struct disassembler **result)
{
    AUTO_DISASSEMBLER struct disassembler *made = ALLOCATED(calloc(1, sizeof(*made)));
    made->set = arch->instructions;
    cs_err status = cs_open((cs_arch)made->set->capstone_arch, (cs_mode)made->set->capstone_mode,
                            &made->handle);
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
    disassembler->set->describe(handle, decoded, instruction);
    snprintf(instruction->text, sizeof(instruction->text), "%s%s%s", decoded->mnemonic,
             decoded->op_str[0] ? " " : "", decoded->op_str);
    return true;
}

bool instruction_sets(const struct target *target, const struct instruction *instruction,
                      unsigned number)
{
    const struct arch_register *known =
        arch_find_register(target_arch(target), instruction->destination);
    return known && known->number == number;
}
