// This file steps out of a frame by following its code to a return, and doing what that does to the
// stack.

#include "core/api/x86_64.h"
#include "core/arch/x86_64/parts.h"

enum {
    MOST_STEPS = 2000,
    MOST_PATHS = 32,
    LONGEST_INSTRUCTION = 15,
    LONGEST_CALL = 7,
    SLOT = 8,
    ALIGNMENT_AT_CALL = 16,
};

struct search {
    struct target *target;
    struct disassembler *disassembler;
    struct registers paths[MOST_PATHS]; // These are the branches that have yet to be followed.
    size_t path_count;
    struct map seen;
};

static bool decode(const struct search *search, uint64_t address, struct instruction *instruction)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = target_read_some(search->target, address, sizeof(code), code);
    return disassembler_decode(search->disassembler, (struct bytes){code, size}, address,
                               instruction);
}

static bool follows_call(const struct search *search, uint64_t address)
{
    struct instruction before;
    for (unsigned size = 2; size <= LONGEST_CALL; size++) {
        if (decode(search, address - size, &before) && before.is_call && before.size == size)
            return true;
    }
    return false;
}

static bool pop(const struct search *search, unsigned number, struct registers *registers)
{
    uint64_t word;
    if (error_consume(target_read_word(search->target, registers->values[X86_64_RSP], &word)))
        return false;
    registers->values[X86_64_RSP] += SLOT;
    registers_set(registers, number, word);
    return true;
}

// This does to the registers what the instruction does to the stack. The result is false for any
// change to the stack but the undoing of a prologue, which is all that can be followed exactly, and
// for an instruction that traps.
static bool apply(const struct search *search, const struct instruction *instruction,
                  struct registers *registers)
{
    const char *text = instruction->text;
    uint64_t *pointer = &registers->values[X86_64_RSP];
    bool is_from_frame = string_equal(text, "leave") || string_starts_with(text, "lea rsp, [rbp") ||
                         string_equal(text, "mov rsp, rbp");
    if (is_from_frame) {
        *pointer = registers->values[X86_64_RBP] + (uint64_t)instruction->displacement;
        return registers_have(registers, X86_64_RBP) &&
               (!string_equal(text, "leave") || pop(search, X86_64_RBP, registers));
    }
    if (string_starts_with(text, "add rsp, ")) {
        char *end;
        *pointer += strtoull(text + strlen("add rsp, "), &end, 0);
        return !*end;
    }
    const struct arch *arch = target_arch(search->target);
    for (size_t i = 0; i < arch->register_count; i++) {
        if (string_starts_with(text, "pop ") &&
            string_equal(instruction->destination, arch->registers[i].name))
            return pop(search, arch->registers[i].number, registers);
    }
    return !string_starts_with(text, "push") && !string_starts_with(text, "pop") &&
           !string_equal(instruction->destination, "rsp") && !string_equal(text, "hlt") &&
           !string_equal(text, "ud2") && !string_equal(text, "int3");
}

// What follows a call that never returns is another function, whose return the alignment gives
// away.
static bool follow_path(struct search *search, struct registers *registers)
{
    uint64_t *address = &registers->values[X86_64_RIP];
    struct instruction instruction;
    while (search->seen.count < MOST_STEPS && !map_get(&search->seen, *address) &&
           !error_consume(map_put(&search->seen, *address, search)) &&
           decode(search, *address, &instruction)) {
        if (instruction.is_return)
            return pop(search, X86_64_RIP, registers) &&
                   registers->values[X86_64_RSP] % ALIGNMENT_AT_CALL == 0 &&
                   follows_call(search, *address);
        if (!apply(search, &instruction, registers) ||
            (instruction.is_jump && (!instruction.target || instruction.access_size)))
            return false;
        if (instruction.is_branch && !instruction.is_call && !instruction.is_jump &&
            search->path_count < MOST_PATHS) {
            search->paths[search->path_count] = *registers;
            search->paths[search->path_count++].values[X86_64_RIP] = instruction.target;
        }
        *address = instruction.is_jump ? instruction.target : *address + instruction.size;
    }
    return false;
}

bool x86_64_find_caller(struct target *target, const struct registers *registers,
                        struct caller *caller)
{
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    if (error_consume(disassembler_create(target_arch(target), &disassembler)))
        return false;
    struct search search = {
        .target = target, .disassembler = disassembler, .paths = {*registers}, .path_count = 1};
    bool is_found = false;
    while (!is_found && search.path_count > 0) {
        struct registers left = search.paths[--search.path_count];
        left.known &= target_arch(target)->callee_saved | UINT64_C(1) << X86_64_RSP;
        is_found = follow_path(&search, &left);
        *caller = (struct caller){.registers = left, .frame_address = left.values[X86_64_RSP]};
    }
    map_deinit(&search.seen);
    return is_found;
}
