// This file steps out of a frame by x64 unwind data, which list what a prologue does. An epilogue
// has no such list, but must have a form that can be recognised.

#include <inttypes.h>
#include <limits.h>

#include "core/api/x86_64.h"
#include "core/formats/pe/pe.h"

enum operation {
    PUSH = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME = 3,
    SAVE = 4,
    SAVE_FAR = 5,
    EPILOGUE = 6, // Version 2 says where the epilogues are, which their code shows as well.
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR = 9,
    MACHINE_FRAME = 10,
    SET_FRAME_FAR = 11, // This operation is .NET's own.
};

enum {
    SLOT = sizeof(uint64_t),
    VECTOR_SIZE = 16,
    OPERATION_BITS = 4,
    FRAME_OFFSET_UNIT = 16,
    LONGEST_EPILOGUE = 32,
    MACHINE_FRAME_STACK =
        3 * SLOT, // The processor saves the stack pointer this far above the place.
};

struct step {
    uint8_t end; // The step's instruction ends at this offset in the prologue.
    enum operation operation;
    unsigned argument;
    uint64_t bytes; // This is a size or an offset.
};

struct unwinding {
    const struct function_table *table;
    uint64_t address;
    struct registers registers;
    uint64_t frame_base; // Registers are saved at offsets from here.
    bool was_interrupted;
};

static struct error *read_memory(const struct unwinding *state, uint64_t address, size_t size,
                                 void *buffer)
{
    return state->table->memory.read(state->table->memory.context, address, size, buffer);
}

static struct error *malformed(const struct unwinding *state)
{
    return error_create(ERROR_CORRUPT, "the unwind data for 0x%" PRIx64 " are malformed",
                        state->address);
}

static struct error *restore(struct unwinding *state, uint64_t slot, unsigned number)
{
    uint64_t value;
    TRY(read_memory(state, slot, sizeof(value), &value));
    registers_set(&state->registers, number, value);
    return NULL;
}

static struct error *pop(struct unwinding *state, unsigned number)
{
    uint64_t top = state->registers.values[X86_64_RSP];
    state->registers.values[X86_64_RSP] = top + SLOT;
    return restore(state, top, number);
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
    else if (step->operation == ALLOCATE_LARGE || step->operation == SAVE)
        step->bytes = cursor_unsigned(units, sizeof(uint16_t)) * SLOT;
    else if (step->operation == SAVE_VECTOR)
        step->bytes = cursor_unsigned(units, sizeof(uint16_t)) * VECTOR_SIZE;
    else if (step->operation == MACHINE_FRAME)
        step->bytes = step->argument ? SLOT : 0; // An error code may come first.
    else if (step->operation != PUSH && (step->operation != EPILOGUE || data->version < 2))
        return false;
    return !units->overrun;
}

static bool sets_frame(const struct step *step)
{
    return step->operation == SET_FRAME || step->operation == SET_FRAME_FAR;
}

static struct error *undo_step(struct unwinding *state, const struct step *step)
{
    uint64_t *top = &state->registers.values[X86_64_RSP];
    if (step->operation == PUSH)
        return pop(state, register_numbers[step->argument]);
    if (step->operation == SAVE || step->operation == SAVE_FAR)
        return restore(state, state->frame_base + step->bytes, register_numbers[step->argument]);
    if (step->operation == SAVE_VECTOR || step->operation == SAVE_VECTOR_FAR)
        return restore(state, state->frame_base + step->bytes, X86_64_XMM0 + step->argument);
    if (step->operation == MACHINE_FRAME) {
        state->was_interrupted = true;
        TRY(restore(state, *top + step->bytes, X86_64_RIP));
        return restore(state, *top + step->bytes + MACHINE_FRAME_STACK, X86_64_RSP);
    }
    if (step->operation == ALLOCATE_LARGE || step->operation == ALLOCATE_SMALL)
        *top += step->bytes;
    if (sets_frame(step))
        *top = state->frame_base;
    return NULL;
}

// A piece that continues another has a frame pointer without a step that sets it.
static struct error *find_frame_base(struct unwinding *state, const struct unwind_data *data,
                                     struct bytes units, uint64_t reached)
{
    unsigned frame = register_numbers[data->frame_register];
    struct step setting = {.bytes = (uint64_t)data->frame_offset * FRAME_OFFSET_UNIT};
    for (struct cursor next = cursor_at(units, 0);
         data->frame_register && cursor_has_more(&next);) {
        struct step step = {0};
        if (take_step(&next, data, &step) && sets_frame(&step))
            setting = step;
    }
    if (!data->frame_register || setting.end > reached ||
        !(sets_frame(&setting) || (data->flags & UNWIND_IS_CHAINED)))
        return NULL;
    if (!registers_have(&state->registers, frame))
        return error_create(ERROR_NOT_FOUND, "the frame pointer has been lost");
    state->frame_base = state->registers.values[frame] - setting.bytes;
    return NULL;
}

static struct error *undo_steps(struct unwinding *state, const struct runtime_function *function,
                                const struct unwind_data *data, uint64_t reached)
{
    uint16_t storage[UINT8_MAX];
    struct bytes units = {(const uint8_t *)storage, data->unit_count * sizeof(*storage)};
    if (units.size > 0)
        TRY(read_memory(state, state->table->base + function->unwind_data + sizeof(*data),
                        units.size, storage));
    TRY(find_frame_base(state, data, units, reached));
    for (struct cursor next = cursor_at(units, 0); cursor_has_more(&next);) {
        struct step step = {0};
        if (!take_step(&next, data, &step))
            return malformed(state);
        if (step.end <= reached)
            TRY(undo_step(state, &step));
    }
    return NULL;
}

// Only the piece that has the address can be in the middle of its prologue.
static struct error *undo_prologues(struct unwinding *state, struct runtime_function function)
{
    for (unsigned passed = 0; passed < LONGEST_UNWIND_CHAIN; passed++) {
        struct unwind_data data;
        TRY(function_table_read_header(state->table, &function, &data));
        uint64_t reached = state->address - state->table->base - function.start;
        TRY(undo_steps(state, &function, &data,
                       passed == 0 && reached < data.prologue_size ? reached : UINT64_MAX));
        if (!(data.flags & UNWIND_IS_CHAINED))
            return NULL;
        TRY(function_table_follow_chain(state->table, &data, &function));
    }
    return malformed(state);
}

// A jump is a tail call if the code that it leads to expects no frame. A piece that gcc has moved
// away is not chained, but has steps and no prologue.
static struct error *is_tail_call(const struct unwinding *state, const struct runtime_function *own,
                                  uint64_t destination, bool *is)
{
    struct runtime_function other;
    struct unwind_data data;
    uint64_t index;
    uint64_t offset = destination - state->table->base;
    *is = offset < own->start || offset >= own->end;
    TRY(function_table_find(state->table, destination, &other, &index));
    if (!other.end)
        return NULL;
    TRY(function_table_read_header(state->table, &other, &data));
    *is = offset == other.start && !(data.flags & UNWIND_IS_CHAINED) &&
          (data.prologue_size > 0 || data.unit_count == 0);
    return NULL;
}

// This says whether the next instruction is a return, or a jump that makes a tail call.
static struct error *leaves_function(const struct unwinding *state,
                                     const struct runtime_function *function, struct cursor next,
                                     bool *leaves)
{
    enum {
        RETURN = 0xc3,
        RETURN_AND_RELEASE = 0xc2,
        REPEAT = 0xf3, // This prefix and the next change nothing of a return or a jump.
        BOUND = 0xf2,
        JUMP = 0xe9,
        JUMP_SHORT = 0xeb,
        INDIRECT = 0xff,
        WIDE = 0x48, // This prefix marks an indirect jump as a tail call.
        PREFIX_MASK = 0xf8,
        THROUGH_RIP = 0x25,
        OPERATION_MASK = 0x38,
        OPERATION_JUMP = 0x20,
    };
    bool has_popped = next.offset > 0;
    uint64_t first = cursor_unsigned(&next, 1);
    if (first == REPEAT || first == BOUND)
        first = cursor_unsigned(&next, 1);
    *leaves = true;
    if (first == JUMP || first == JUMP_SHORT) {
        unsigned size = first == JUMP ? sizeof(int32_t) : sizeof(int8_t);
        uint64_t distance = (uint64_t)sign_extend(cursor_unsigned(&next, size), size * CHAR_BIT);
        return has_popped
                   ? NULL
                   : is_tail_call(state, function, state->address + next.offset + distance, leaves);
    }
    bool is_wide = (first & PREFIX_MASK) == WIDE;
    if (is_wide)
        first = cursor_unsigned(&next, 1);
    uint64_t operands = cursor_unsigned(&next, 1);
    if (first == INDIRECT)
        *leaves = is_wide || has_popped ? (operands & OPERATION_MASK) == OPERATION_JUMP
                                        : operands == THROUGH_RIP;
    else
        *leaves = first == RETURN || first == RETURN_AND_RELEASE;
    return NULL;
}

// The unwind data hold until an epilogue's first pop. The rest of one is pops, and then it leaves.
static struct error *finish_epilogue(struct unwinding *state,
                                     const struct runtime_function *function, bool *finished)
{
    enum {
        POP = 0x58,
        LOW_REGISTERS = 8,
        HIGH_REGISTER = 0x41
    };
    uint8_t storage[LONGEST_EPILOGUE];
    unsigned popped[LONGEST_EPILOGUE];
    size_t count = 0;
    // An epilogue's last instructions may be a piece of their own, but the code may also end here.
    struct bytes code = {storage, sizeof(storage)};
    if (error_consume(read_memory(state, state->address, code.size, storage))) {
        code.size = min_u64(code.size, state->table->base + function->end - state->address);
        TRY(read_memory(state, state->address, code.size, storage));
    }
    struct cursor rest = cursor_at(code, 0);
    for (struct cursor next = rest;; rest = next) {
        uint64_t opcode = cursor_unsigned(&next, 1);
        uint64_t first = opcode == HIGH_REGISTER ? LOW_REGISTERS : 0;
        if (first)
            opcode = cursor_unsigned(&next, 1);
        if (opcode - POP >= LOW_REGISTERS)
            break;
        popped[count++] = register_numbers[first + opcode - POP];
    }
    TRY(leaves_function(state, function, rest, finished));
    for (size_t i = 0; *finished && i < count; i++)
        TRY(pop(state, popped[i]));
    return NULL;
}

struct error *function_table_find_caller(const struct function_table *table,
                                         struct runtime_function function,
                                         const struct physical_frame *frame, uint64_t preserved,
                                         struct caller *caller)
{
    struct unwinding state = {table, frame->address, frame->registers,
                              frame->registers.values[X86_64_RSP], false};
    state.registers.known &= preserved | UINT64_C(1) << X86_64_RSP;
    bool finished = function.end == 0;
    if (!finished && !frame->is_return_address)
        TRY(finish_epilogue(&state, &function, &finished));
    if (!finished)
        TRY(undo_prologues(&state, function));
    if (!state.was_interrupted)
        TRY(pop(&state, X86_64_RIP));
    *caller = (struct caller){.registers = state.registers,
                              .frame_address = state.registers.values[X86_64_RSP],
                              .was_interrupted = state.was_interrupted};
    return NULL;
}
