#include "runtimes/dotnet/coreclr/x86_64/unwind.h"

#include <inttypes.h>

#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/vm/image.h"
#include "runtimes/dotnet/coreclr/x86_64/faults.h"
#include "runtimes/dotnet/stack/registers.h"

enum operation {
    PUSH = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME = 3,
    SAVE = 4,
    SAVE_FAR = 5,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR = 9,
    SET_FRAME_FAR = 11, // This operation is .NET's own.
};

enum {
    SLOT = sizeof(uint64_t),
    OPERATION_BITS = 4,
    FRAME_OFFSET_UNIT = 16,
    LONGEST_EPILOGUE = 32,
};

struct step {
    uint8_t end; // The step's instruction ends at this offset in the prologue.
    enum operation operation;
    unsigned argument;
    uint64_t bytes; // This is a size or an offset.
};

static struct error *restore(struct target *target, uint64_t slot, unsigned number,
                             struct registers *registers)
{
    uint64_t value;
    TRY(target_read_word(target, slot, &value));
    registers_set(registers, number, value);
    return NULL;
}

static struct error *pop(struct target *target, unsigned number, struct registers *registers)
{
    uint64_t top = registers->values[X86_64_RSP];
    registers->values[X86_64_RSP] = top + SLOT;
    return restore(target, top, number, registers);
}

static bool take_step(struct cursor *units, const struct unwind_data *data, struct step *step)
{
    step->end = (uint8_t)cursor_unsigned(units, 1);
    unsigned packed = (unsigned)cursor_unsigned(units, 1);
    step->operation = (enum operation)zero_extend(packed, OPERATION_BITS);
    step->argument = packed >> OPERATION_BITS;
    bool is_far = step->operation == ALLOCATE_LARGE && step->argument > 0;
    if (step->operation == ALLOCATE_SMALL)
        step->bytes = (uint64_t)(step->argument + 1) * SLOT;
    else if (step->operation == SET_FRAME)
        step->bytes = (uint64_t)data->frame_offset * FRAME_OFFSET_UNIT;
    else if (step->operation == SET_FRAME_FAR)
        step->bytes = cursor_unsigned(units, sizeof(uint32_t)) * FRAME_OFFSET_UNIT;
    else if (is_far || step->operation == SAVE_FAR || step->operation == SAVE_VECTOR_FAR)
        step->bytes = cursor_unsigned(units, sizeof(uint32_t));
    else if (step->operation == ALLOCATE_LARGE || step->operation == SAVE ||
             step->operation == SAVE_VECTOR)
        step->bytes = cursor_unsigned(units, sizeof(uint16_t)) * SLOT;
    else
        return step->operation == PUSH && !units->overrun;
    return !units->overrun;
}

static struct error *undo_step(struct target *target, const struct unwind_data *data,
                               const struct step *step, struct registers *registers)
{
    uint64_t *top = &registers->values[X86_64_RSP];
    unsigned frame = register_numbers[data->frame_register];
    if (step->operation == PUSH)
        return pop(target, register_numbers[step->argument], registers);
    if (step->operation == SAVE || step->operation == SAVE_FAR)
        return restore(target, *top + step->bytes, register_numbers[step->argument], registers);
    if (step->operation == ALLOCATE_LARGE || step->operation == ALLOCATE_SMALL)
        *top += step->bytes;
    if (step->operation != SET_FRAME && step->operation != SET_FRAME_FAR)
        return NULL;
    if (!registers_have(registers, frame))
        return error_create(ERROR_NOT_FOUND, "the frame pointer has been lost");
    *top = registers->values[frame] - step->bytes;
    return NULL;
}

static struct error *undo_prologue(struct coreclr *clr, const struct managed_code *code,
                                   uint64_t address, struct registers *registers)
{
    struct unwind_data data;
    uint16_t storage[UINT8_MAX];
    uint64_t place = code->base + code->function.unwind_data;
    TRY(image_read(clr, place, sizeof(data), &data));
    struct bytes bytes = {(const uint8_t *)storage, data.unit_count * sizeof(*storage)};
    if (bytes.size > 0)
        TRY(image_read(clr, place + sizeof(data), bytes.size, storage));
    uint64_t reached = address - code->base - code->function.start;
    for (struct cursor units = cursor_at(bytes, 0); cursor_has_more(&units);) {
        struct step step = {0};
        if (!take_step(&units, &data, &step))
            return error_create(ERROR_CORRUPT, "the unwind data for 0x%" PRIx64 " is malformed",
                                address);
        if (step.end <= reached)
            TRY(undo_step(clr->target, &data, &step, registers));
    }
    return NULL;
}

// This says whether the next instruction is a return, or a jump that makes a tail call.
static bool leaves_function(const struct managed_code *code, uint64_t address, struct cursor next)
{
    enum {
        RETURN = 0xc3,
        JUMP = 0xe9,
        INDIRECT = 0xff,
        WIDE = 0x48, // This prefix marks an indirect jump as a tail call.
        PREFIX_MASK = 0xf8,
        THROUGH_RIP = 0x25,
        OPERATION_MASK = 0x38,
        OPERATION_JUMP = 0x20,
    };
    uint64_t first = cursor_unsigned(&next, 1);
    if (first == JUMP) {
        uint64_t distance = (uint64_t)sign_extend(cursor_unsigned(&next, sizeof(int32_t)), 32);
        uint64_t offset = address + next.offset + distance - code->base;
        return offset < code->function.start || offset >= code->function.end;
    }
    uint64_t second = cursor_unsigned(&next, 1);
    if ((first & PREFIX_MASK) == WIDE && second == INDIRECT)
        return (cursor_unsigned(&next, 1) & OPERATION_MASK) == OPERATION_JUMP;
    return first == RETURN || (first == INDIRECT && second == THROUGH_RIP);
}

// The unwind data holds until an epilogue's first pop, and only epilogues pop.
static struct error *finish_epilogue(struct coreclr *clr, const struct managed_code *code,
                                     uint64_t address, struct registers *registers, bool *finished)
{
    enum {
        POP = 0x58,
        LOW_REGISTERS = 8,
        HIGH_REGISTER = 0x41
    };
    uint8_t storage[LONGEST_EPILOGUE];
    struct bytes bytes = {storage,
                          min_u64(sizeof(storage), code->base + code->function.end - address)};
    TRY(image_read(clr, address, bytes.size, storage));
    *finished = leaves_function(code, address, cursor_at(bytes, 0));
    for (struct cursor next = cursor_at(bytes, 0);; *finished = true) {
        uint64_t opcode = cursor_unsigned(&next, 1);
        uint64_t first = opcode == HIGH_REGISTER ? LOW_REGISTERS : 0;
        if (first)
            opcode = cursor_unsigned(&next, 1);
        if (opcode - POP >= LOW_REGISTERS)
            return NULL;
        TRY(pop(clr->target, register_numbers[first + opcode - POP], registers));
    }
}

// Stubs and write barriers call nothing, and mostly push nothing, which the word on top must show.
static struct error *is_frameless(struct coreclr *clr, const struct physical_frame *frame, bool *is)
{
    uint64_t top;
    struct managed_code caller;
    TRY(target_read_word(clr->target, frame->registers.values[X86_64_RSP], &top));
    TRY(clr_code_at(clr, top - 1, &caller));
    *is = caller.method != 0;
    return NULL;
}

struct error *clr_unwind(void *instance, const struct thread *thread,
                         const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    struct coreclr *clr = instance;
    struct managed_code code;
    uint64_t inside = frame->address - frame->is_return_address;
    const struct module *module = modules_at(program_modules(clr->program), inside);
    if (module == clr->module && frame->is_return_address)
        return clr_fault_unwind(clr, thread, frame, caller, stepped);
    if (module)
        return NULL;
    TRY(clr_code_at(clr, inside, &code));
    struct registers registers = frame->registers;
    registers.known &= target_callee_saved(clr->target) | UINT64_C(1) << X86_64_RSP;
    if (code.function.end == 0) {
        if (!frame->is_return_address)
            TRY(is_frameless(clr, frame, stepped));
        if (!*stepped)
            return NULL;
    } else {
        bool finished = false;
        if (!frame->is_return_address)
            TRY(finish_epilogue(clr, &code, frame->address, &registers, &finished));
        if (!finished)
            TRY(undo_prologue(clr, &code, frame->address, &registers));
    }
    TRY(pop(clr->target, X86_64_RIP, &registers));
    *caller =
        (struct caller){.registers = registers, .frame_address = registers.values[X86_64_RSP]};
    *stepped = true;
    return NULL;
}
