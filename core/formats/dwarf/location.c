#include "core/formats/dwarf/location.h"

#include <dwarf.h>

#include "core/formats/dwarf/operand.h"

enum {
    STACK_SIZE = 32,
    MOST_STEPS = 1 << 12,
    BRANCH_SIZE = 3,
};

// Misuse of the stack is remembered, so that each operation need not check.
struct machine {
    const struct location_context *context;
    const struct location_program *program;
    size_t next;
    struct operand stack[STACK_SIZE];
    size_t depth;
    bool broken;
    bool is_value;
};

static void push_operand(struct machine *machine, struct operand operand)
{
    if (machine->depth == STACK_SIZE)
        machine->broken = true;
    else
        machine->stack[machine->depth++] = operand;
}

static void push(struct machine *machine, uint64_t bits)
{
    push_operand(machine, (struct operand){.bits = bits});
}

static struct operand peek(struct machine *machine, uint64_t below_top)
{
    if (below_top < machine->depth)
        return machine->stack[machine->depth - 1 - below_top];
    machine->broken = true;
    return (struct operand){0};
}

static struct operand pop(struct machine *machine)
{
    struct operand top = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return top;
}

static struct error *unsupported(const Dwarf_Op *operation)
{
    return error_create(ERROR_UNSUPPORTED, "its location needs DWARF operation 0x%x",
                        operation->atom);
}

static struct error *lost(const char *where)
{
    return error_create(ERROR_NOT_FOUND, "it is in %s", where);
}

static struct error *push_register(struct machine *machine, uint64_t number, uint64_t addend)
{
    const struct location_context *context = machine->context;
    if (context->registers)
        number = arch_register_of_dwarf(context->target->arch, number);
    if (!context->registers || !registers_have(context->registers, number))
        return lost("a register whose value was not saved");
    push(machine, context->registers->values[number] + addend);
    return NULL;
}

static struct error *push_memory(struct machine *machine, uint64_t size)
{
    uint64_t value = 0;
    uint64_t address = pop(machine).bits;
    machine->broken |= !machine->context->target || size > sizeof(value);
    if (!machine->broken)
        TRY(target_read_unsigned(machine->context->target, address, size, &value));
    push(machine, value);
    return NULL;
}

static struct error *push_in_frame(struct machine *machine, uint64_t base, uint64_t offset)
{
    push(machine, base + offset);
    return base ? NULL : lost("a frame that cannot be found");
}

static void push_indexed_address(struct machine *machine, const Dwarf_Op *operation)
{
    Dwarf_Attribute entry;
    Dwarf_Addr address = 0;
    machine->broken |=
        dwarf_getlocation_attr(machine->program->attribute, operation, &entry) != 0 ||
        dwarf_formaddr(&entry, &address) != 0;
    push(machine, address + machine->context->bias);
}

bool location_is_register(const struct location_program *program, uint64_t *number)
{
    if (program->count != 1)
        return false;
    uint8_t atom = program->operations->atom;
    bool is_short = atom >= DW_OP_reg0 && atom <= DW_OP_reg31;
    *number = is_short ? (uint64_t)(atom - DW_OP_reg0) : program->operations->number;
    return is_short || atom == DW_OP_regx || atom == DW_OP_regval_type ||
           atom == DW_OP_GNU_regval_type;
}

// This gives the top of the stack the type that the operation names, which is the default if it
// names none.
static struct error *retype(struct machine *machine, const Dwarf_Op *operation, bool converts)
{
    Dwarf_Die die;
    struct operand_type type = {0};
    bool names_type = operation->number || operation->number2;
    if (names_type && (dwarf_getlocation_die(machine->program->attribute, operation, &die) != 0 ||
                       !operand_type_read(&die, &type)))
        return unsupported(operation);
    struct operand top = pop(machine);
    push_operand(machine,
                 converts ? operand_convert(top, type) : operand_reinterpret(top.bits, type));
    return NULL;
}

static struct error *push_argument(struct machine *machine, const Dwarf_Op *operation)
{
    const struct location_context *context = machine->context;
    Dwarf_Attribute *source = machine->program->attribute;
    Dwarf_Attribute block;
    Dwarf_Die parameter;
    struct location_program inner = {0};
    uint64_t number = 0;
    uint64_t value;
    bool by_parameter = operation->atom == DW_OP_GNU_parameter_ref;
    bool is_understood =
        by_parameter ? dwarf_getlocation_die(source, operation, &parameter) == 0
                     : dwarf_getlocation_attr(source, operation, &block) == 0 &&
                           dwarf_getlocation(&block, &inner.operations, &inner.count) == 0 &&
                           location_is_register(&inner, &number);
    if (!is_understood || !context->find_argument)
        return lost("a register that has changed since the call");
    TRY(context->find_argument(context->context, number, by_parameter ? &parameter : NULL, &value));
    push(machine, value);
    bool has_type = !by_parameter && inner.operations->atom > DW_OP_regx;
    return has_type ? retype(machine, inner.operations, false) : NULL;
}

static struct error *push_typed_constant(struct machine *machine, const Dwarf_Op *operation)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (dwarf_getlocation_attr(machine->program->attribute, operation, &attribute) != 0 ||
        dwarf_formblock(&attribute, &block) != 0 || block.length > sizeof(uint64_t))
        return unsupported(operation);
    struct cursor bytes = cursor_at((struct bytes){block.data, block.length}, 0);
    push(machine, cursor_unsigned(&bytes, block.length));
    return NULL;
}

// This executes the operations that DWARF 5 took over from GNU's extensions, and refuses the rest.
static struct error *execute_typed(struct machine *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    bool converts = atom == DW_OP_convert || atom == DW_OP_GNU_convert;
    if (atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value ||
        atom == DW_OP_GNU_parameter_ref)
        return push_argument(machine, operation);
    if (atom == DW_OP_regval_type || atom == DW_OP_GNU_regval_type)
        TRY(push_register(machine, operation->number, 0));
    else if (atom == DW_OP_deref_type || atom == DW_OP_GNU_deref_type)
        TRY(push_memory(machine, operation->number));
    else if (atom == DW_OP_const_type || atom == DW_OP_GNU_const_type)
        TRY(push_typed_constant(machine, operation));
    else if (!converts && atom != DW_OP_reinterpret && atom != DW_OP_GNU_reinterpret)
        return unsupported(operation);
    return retype(machine, operation, converts);
}

static struct error *execute_arithmetic(struct machine *machine, const Dwarf_Op *operation)
{
    struct operand right = pop(machine);
    if (operand_apply_unary(operation->atom, &right)) {
        push_operand(machine, right);
        return NULL;
    }
    struct operand left = pop(machine);
    if (!operand_apply_binary(operation->atom, &left, right))
        return unsupported(operation);
    push_operand(machine, left);
    return NULL;
}

static void branch(struct machine *machine, const Dwarf_Op *operation)
{
    const struct location_program *program = machine->program;
    uint64_t offset = operation->offset + BRANCH_SIZE + (uint64_t)(int16_t)operation->number;
    for (machine->next = 0; machine->next < program->count; machine->next++) {
        if (program->operations[machine->next].offset >= offset)
            break;
    }
}

// This moves the top of the stack down past `places` others.
static void sink(struct machine *machine, size_t places)
{
    struct operand top = peek(machine, 0);
    peek(machine, places);
    if (machine->broken)
        return;
    struct operand *place = &machine->stack[machine->depth - 1 - places];
    memmove(place + 1, place, places * sizeof(*place));
    *place = top;
}

static bool execute_on_stack(struct machine *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        push(machine, (uint64_t)(atom - DW_OP_lit0));
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        push(machine, operation->number);
    else if (atom == DW_OP_dup || atom == DW_OP_over)
        push_operand(machine, peek(machine, atom == DW_OP_dup ? 0 : 1));
    else if (atom == DW_OP_pick)
        push_operand(machine, peek(machine, operation->number));
    else if (atom == DW_OP_swap || atom == DW_OP_rot)
        sink(machine, atom == DW_OP_swap ? 1 : 2);
    else if (atom == DW_OP_drop)
        pop(machine);
    else if (atom == DW_OP_skip || atom == DW_OP_bra) {
        if (atom == DW_OP_skip || pop(machine).bits)
            branch(machine, operation);
    } else
        return atom == DW_OP_nop || atom == DW_OP_GNU_uninit;
    return true;
}

static struct error *execute(struct machine *machine, const Dwarf_Op *operation)
{
    const struct location_context *context = machine->context;
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(machine, (uint64_t)(atom - DW_OP_breg0), operation->number);
    if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
        machine->is_value = true;
        uint64_t number = atom == DW_OP_regx ? operation->number : (uint64_t)(atom - DW_OP_reg0);
        return push_register(machine, number, 0);
    }
    if (execute_on_stack(machine, operation))
        return NULL;

    switch (atom) {
    case DW_OP_bregx:
        return push_register(machine, operation->number, operation->number2);
    case DW_OP_deref:
        return push_memory(machine, sizeof(uint64_t));
    case DW_OP_deref_size:
        return push_memory(machine, operation->number);
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        return error_create(ERROR_UNSUPPORTED, "thread-local variables cannot be read");
    case DW_OP_call_frame_cfa:
        return push_in_frame(machine, context->frame_address, 0);
    case DW_OP_fbreg:
        return push_in_frame(machine, context->frame_base, operation->number);
    case DW_OP_addr:
        push(machine, operation->number + context->bias);
        return NULL;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        push_indexed_address(machine, operation);
        return NULL;
    case DW_OP_plus_uconst:
        push(machine, pop(machine).bits + operation->number);
        return NULL;
    case DW_OP_stack_value:
        machine->is_value = true;
        return NULL;
    default:
        return atom <= DW_OP_ne ? execute_arithmetic(machine, operation)
                                : execute_typed(machine, operation);
    }
}

struct error *location_evaluate(const struct location_context *context,
                                const struct location_program *program, struct location *location)
{
    struct machine machine = {.context = context, .program = program};
    for (unsigned steps = 0; machine.next < program->count && !machine.broken; steps++) {
        machine.broken = steps == MOST_STEPS;
        TRY(execute(&machine, &program->operations[machine.next++]));
    }
    *location = (struct location){.number = pop(&machine).bits, .is_value = machine.is_value};
    return machine.broken ? error_create(ERROR_CORRUPT, "its DWARF location is malformed") : NULL;
}
