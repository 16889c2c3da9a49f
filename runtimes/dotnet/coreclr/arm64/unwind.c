#include "runtimes/dotnet/coreclr/arm64/unwind.h"

#include "runtimes/dotnet/coreclr/arm64/unwind_data.h"

#define REGISTER_RANGE(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

// A call preserves the low words of eight vector registers too.
#define PRESERVED                                                                                  \
    (REGISTER_RANGE(ARM64_X19, ARM64_FP) | REGISTER_RANGE(ARM64_SP, ARM64_SP) |                    \
     REGISTER_RANGE(ARM64_V0 + 8, ARM64_V0 + 15))

static bool only_allocates(const struct unwind_step *step)
{
    return step->registers[0] == NO_REGISTER && step->released > 0;
}

// Code that takes over a loop lists the frame that it inherits as its first allocation, for which
// it has no `sub sp, sp, #size`.
static struct error *inherits_frame(struct pe_memory memory, uint64_t start,
                                    const struct unwind_steps *prologue, bool *inherits)
{
    const uint32_t mask = 0xff8003ff;
    const uint32_t subtraction = 0xd10003ff;
    *inherits = false;
    for (size_t i = prologue->own_count;
         i > 0 && !*inherits && only_allocates(&prologue->items[i - 1]); i--) {
        uint32_t instruction;
        TRY(memory.read(memory.context, start + (prologue->own_count - i) * sizeof(instruction),
                        sizeof(instruction), &instruction));
        *inherits = (instruction & mask) != subtraction;
    }
    return NULL;
}

struct error *arm64_continues_a_loop(struct pe_memory memory, uint64_t base,
                                     struct runtime_function function, bool *continues)
{
    struct unwind_steps prologue = {0};
    TRY(arm64_read_prologue(memory, base, function, &prologue));
    return inherits_frame(memory, base + function.start, &prologue, continues);
}

// This gives the steps that lead out of the frame, of which the first `skipped` do not apply.
static struct error *find_steps(struct pe_memory memory, uint64_t base,
                                struct runtime_function function,
                                const struct physical_frame *frame, struct unwind_steps *steps,
                                size_t *skipped)
{
    uint64_t instruction = (frame->address - base - function.start) / ARM64_INSTRUCTION_SIZE;
    if (!frame->is_return_address) {
        TRY(arm64_find_epilogue(memory, base, function, instruction, steps, skipped));
        if (*skipped != SIZE_MAX)
            return NULL;
    }
    *skipped = 0;
    TRY(arm64_read_prologue(memory, base, function, steps));
    if (instruction >= steps->own_count)
        return NULL;
    bool inherits = false;
    TRY(inherits_frame(memory, base + function.start, steps, &inherits));
    *skipped = steps->own_count - inherits - instruction;
    return NULL;
}

static struct error *undo_step(struct pe_memory memory, const struct unwind_step *step,
                               struct caller *caller)
{
    struct registers *registers = &caller->registers;
    uint64_t *top = &registers->values[ARM64_SP];
    if (step->sets_frame) {
        if (!registers_have(registers, ARM64_FP))
            return error_create(ERROR_NOT_FOUND, "the frame pointer has been lost");
        *top = registers->values[ARM64_FP] - step->offset;
    }
    for (size_t i = 0; i < ARRAY_SIZE(step->registers) && step->registers[i] != NO_REGISTER; i++) {
        uint64_t value;
        uint64_t slot = *top + step->offset + i * sizeof(value);
        TRY(memory.read(memory.context, slot, sizeof(value), &value));
        registers_set(registers, step->registers[i], value);
        if (step->registers[i] == ARM64_LR)
            caller->return_slot = slot;
    }
    *top += step->released;
    return NULL;
}

struct error *arm64_find_caller(struct pe_memory memory, uint64_t base,
                                struct runtime_function function,
                                const struct physical_frame *frame, struct caller *caller)
{
    struct unwind_steps steps;
    size_t skipped = steps.count = 0;
    struct caller found = {.registers = frame->registers};
    struct registers *registers = &found.registers;
    if (function.end)
        TRY(find_steps(memory, base, function, frame, &steps, &skipped));
    if (frame->is_return_address)
        registers->known &= PRESERVED;
    for (size_t i = skipped; i < steps.count; i++)
        TRY(undo_step(memory, &steps.items[i], &found));
    if (!registers_have(registers, ARM64_LR))
        return error_create(ERROR_NOT_FOUND, "its return address was not saved");
    registers->known &= PRESERVED;
    registers_set(registers, ARM64_PC, registers->values[ARM64_LR]);
    found.frame_address = registers->values[ARM64_SP];
    *caller = found;
    return NULL;
}
