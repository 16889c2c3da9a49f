#include "core/symbols/location.h"

#include <dwarf.h>

enum {
    STACK_SIZE = 32
};

// Misuse of the stack is remembered, so that each operation need not check.
struct machine {
    uint64_t stack[STACK_SIZE];
    size_t depth;
    bool broken;
    bool is_value;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == STACK_SIZE)
        machine->broken = true;
    else
        machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
    if (below_top < machine->depth)
        return machine->stack[machine->depth - 1 - below_top];
    machine->broken = true;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t top = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return top;
}

static bool apply_binary(uint8_t atom, uint64_t a, uint64_t b, uint64_t *result)
{
    switch (atom) {
    case DW_OP_plus:
        *result = a + b;
        return true;
    case DW_OP_minus:
        *result = a - b;
        return true;
    case DW_OP_mul:
        *result = a * b;
        return true;
    case DW_OP_and:
        *result = a & b;
        return true;
    case DW_OP_or:
        *result = a | b;
        return true;
    case DW_OP_xor:
        *result = a ^ b;
        return true;
    case DW_OP_shl:
        *result = b < 64 ? a << b : 0;
        return true;
    case DW_OP_shr:
        *result = b < 64 ? a >> b : 0;
        return true;
    case DW_OP_eq:
        *result = a == b;
        return true;
    case DW_OP_ne:
        *result = a != b;
        return true;
    case DW_OP_ge:
        *result = (int64_t)a >= (int64_t)b;
        return true;
    case DW_OP_gt:
        *result = (int64_t)a > (int64_t)b;
        return true;
    case DW_OP_le:
        *result = (int64_t)a <= (int64_t)b;
        return true;
    case DW_OP_lt:
        *result = (int64_t)a < (int64_t)b;
        return true;
    default:
        return false;
    }
}

static struct error *push_register(const struct location_context *context, struct machine *machine,
                                   uint64_t number, uint64_t addend)
{
    if (!context->registers || !registers_have(context->registers, number))
        return error_create(ERROR_NOT_FOUND, "it is in a register whose value was not saved");
    push(machine, context->registers->values[number] + addend);
    return NULL;
}

static struct error *push_memory(const struct location_context *context, struct machine *machine,
                                 uint64_t size)
{
    uint64_t value = 0;
    uint64_t address = pop(machine);
    machine->broken |= !context->target || size > sizeof(value);
    if (!machine->broken)
        TRY(target_read_unsigned(context->target, address, size, &value));
    push(machine, value);
    return NULL;
}

static void push_indexed_address(const struct location_context *context, Dwarf_Attribute *source,
                                 const Dwarf_Op *operation, struct machine *machine)
{
    Dwarf_Attribute entry;
    Dwarf_Addr address = 0;
    machine->broken |= dwarf_getlocation_attr(source, operation, &entry) != 0 ||
                       dwarf_formaddr(&entry, &address) != 0;
    push(machine, address + context->bias);
}

static struct error *execute_binary(uint8_t atom, struct machine *machine)
{
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);
    uint64_t result;
    if (!apply_binary(atom, left, right, &result))
        return error_create(ERROR_UNSUPPORTED, "its location needs DWARF operation 0x%x", atom);
    push(machine, result);
    return NULL;
}

static struct error *execute(const struct location_context *context, Dwarf_Attribute *source,
                             const Dwarf_Op *operation, struct machine *machine)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(context, machine, (uint64_t)(atom - DW_OP_breg0), operation->number);
    if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
        machine->is_value = true;
        uint64_t number = atom == DW_OP_regx ? operation->number : (uint64_t)(atom - DW_OP_reg0);
        return push_register(context, machine, number, 0);
    }
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(machine, (uint64_t)(atom - DW_OP_lit0));
        return NULL;
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(machine, operation->number);
        return NULL;
    }

    switch (atom) {
    case DW_OP_bregx:
        return push_register(context, machine, operation->number, operation->number2);
    case DW_OP_deref:
        return push_memory(context, machine, sizeof(uint64_t));
    case DW_OP_deref_size:
        return push_memory(context, machine, operation->number);
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        return error_create(ERROR_UNSUPPORTED, "thread-local variables cannot be read");
    case DW_OP_addr:
        push(machine, operation->number + context->bias);
        break;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        push_indexed_address(context, source, operation, machine);
        break;
    case DW_OP_call_frame_cfa:
        machine->broken |= context->frame_address == 0;
        push(machine, context->frame_address);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, atom == DW_OP_over));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_stack_value:
        machine->is_value = true;
        break;
    default:
        return execute_binary(atom, machine);
    }
    return NULL;
}

struct error *location_evaluate(const struct location_context *context,
                                const struct location_program *program, struct location *location)
{
    struct machine machine = {0};
    for (size_t i = 0; i < program->count; i++)
        TRY(execute(context, program->attribute, &program->operations[i], &machine));
    *location = (struct location){.number = pop(&machine), .is_value = machine.is_value};
    return machine.broken ? error_create(ERROR_CORRUPT, "its DWARF location is malformed") : NULL;
}
