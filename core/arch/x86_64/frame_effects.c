// This file applies x86-64's instructions to a frame's state.

#include "core/api/x86_64.h"
#include "core/arch/frame_state.h"
#include "core/arch/x86_64/parts.h"

#define SLOT ((uint64_t)sizeof(uint64_t))

static void pop(struct frame_state *state, unsigned number)
{
    frame_state_load(state, number, X86_64_RSP, 0);
    frame_state_add(state, X86_64_RSP, X86_64_RSP, SLOT);
}

// The result is false unless the text is the prefix and a number.
static bool read_amount(const char *text, const char *prefix, uint64_t *amount)
{
    char *end = NULL;
    if (string_starts_with(text, prefix))
        *amount = strtoull(text + strlen(prefix), &end, 0);
    return end && !*end;
}

// An operand that is no register counts as the flags, which no frame keeps.
static unsigned first_register(const struct instruction *instruction)
{
    const struct arch_register *known =
        arch_containing_register(&arch_x86_64, instruction->destination);
    return known ? known->number : X86_64_EFLAGS;
}

// Of the registers that it does not save or restore, a frame depends only on these two. The stack
// pointer is also lost where it is compared, since that ends a loop that makes a large frame.
static void change_registers(const struct instruction *instruction, struct frame_state *state)
{
    const char *text = instruction->text;
    uint64_t amount = (uint64_t)instruction->displacement;
    if (string_starts_with(text, "push")) {
        frame_state_add(state, X86_64_RSP, X86_64_RSP, -SLOT);
        frame_state_store(state, first_register(instruction), X86_64_RSP, 0);
    } else if (string_starts_with(text, "pop") && !string_starts_with(text, "popcnt")) {
        pop(state, first_register(instruction));
    } else if (string_equal(text, "leave")) {
        frame_state_add(state, X86_64_RSP, X86_64_RBP, 0);
        pop(state, X86_64_RBP);
    } else if (string_equal(text, "mov rsp, rbp") || string_starts_with(text, "lea rsp, [rbp")) {
        frame_state_add(state, X86_64_RSP, X86_64_RBP, amount);
    } else if (string_equal(text, "mov rbp, rsp")) {
        frame_state_add(state, X86_64_RBP, X86_64_RSP, 0);
    } else if (read_amount(text, "add rsp, ", &amount)) {
        frame_state_add(state, X86_64_RSP, X86_64_RSP, amount);
    } else if (read_amount(text, "sub rsp, ", &amount)) {
        frame_state_add(state, X86_64_RSP, X86_64_RSP, -amount);
    } else if (strstr(instruction->destination, "sp") || strstr(instruction->destination, "bp")) {
        frame_state_forget(state, UINT64_C(1) << first_register(instruction));
    }
}

void x86_64_apply(struct disassembler *disassembler, struct bytes code, uint64_t address,
                  struct frame_state *state, struct code_step *step)
{
    struct instruction instruction;
    if (!disassembler_decode(disassembler, code, address, &instruction))
        return;
    const char *text = instruction.text;
    *step = (struct code_step){STEP_ON, instruction.size,
                               instruction.access_size ? 0 : instruction.target};
    // A jump through a variable is a tail call, as in the procedure linkage table.
    if (instruction.is_return || (instruction.is_jump && instruction.target && !step->target)) {
        step->kind = STEP_RETURN;
        pop(state, X86_64_RIP);
    } else if (instruction.is_branch) {
        step->kind = instruction.is_call   ? STEP_CALL
                     : instruction.is_jump ? STEP_JUMP
                                           : STEP_BRANCH;
    } else if (string_equal(text, "hlt")) {
        step->kind = STEP_CRASH;
    } else if (string_equal(text, "ud2") || string_equal(text, "int3")) {
        step->kind = STEP_END;
    } else {
        change_registers(&instruction, state);
    }
}
