// This file follows what a function's prologue does to the stack and the frame pointer.

#include "core/api/x86_64.h"
#include "core/arch/x86_64/parts.h"

enum {
    LONGEST_PROLOGUE = 512,
    SLOT = 8,
};

// Both depths count down from the stack pointer at the function's entry.
struct depths {
    uint64_t stack;
    uint64_t frame;
    bool has_frame;
};

static bool apply(const struct instruction *instruction, struct depths *depths)
{
    static const char subtraction[] = "sub rsp, ";
    const char *text = instruction->text;
    if (string_starts_with(text, "push ")) {
        depths->stack += SLOT;
    } else if (string_starts_with(text, subtraction)) {
        char *end;
        depths->stack += strtoull(text + strlen(subtraction), &end, 0);
        return !*end;
    } else if (string_equal(text, "mov rbp, rsp") || string_starts_with(text, "lea rbp, [rsp")) {
        depths->frame = depths->stack - (uint64_t)instruction->displacement;
        depths->has_frame = true;
    } else if (string_equal(instruction->destination, "rsp")) {
        return false;
    }
    return true;
}

// The prologue is over by the first call, or by the first way out that follows it.
bool x86_64_find_frame_pointer(struct target *target, uint64_t start,
                               const struct registers *registers, uint64_t *frame_pointer)
{
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    uint8_t buffer[LONGEST_PROLOGUE];
    struct bytes code = {buffer, target_read_some(target, start, sizeof(buffer), buffer)};
    struct depths depths = {0};
    struct instruction instruction;
    if (error_consume(disassembler_create(target_arch(target), &disassembler)))
        return false;
    for (uint64_t address = start;
         address < registers->values[X86_64_RIP] &&
         disassembler_decode(disassembler, bytes_slice(code, address - start, code.size), address,
                             &instruction);
         address += instruction.size) {
        if (depths.has_frame && (instruction.is_branch || instruction.is_return))
            break;
        if (!apply(&instruction, &depths))
            return false;
    }
    *frame_pointer = registers->values[X86_64_RSP] + depths.stack - depths.frame;
    return depths.has_frame;
}
