#include "core/target/systems/windows_context.h"

#include "core/api/x86_64.h"
#include "core/target/systems/exception_codes.h"

// These are offsets in a CONTEXT, and the flags that say which of its parts were filled in.
enum {
    CONTEXT_FLAGS = 48,
    CONTEXT_CS = 56,
    CONTEXT_SS = 66,
    CONTEXT_EFLAGS = 68,
    CONTEXT_RAX = 120,
    CONTEXT_FXSAVE = 256,

    HAS_CONTROL = 1,
    HAS_INTEGERS = 2,
    HAS_VECTORS = 8,
    IS_OF_X64 = 0x100000,
};

enum {
    CONTEXT_SIZE = 1232,
    DISPATCHED_RECORD = 0x4f0,  // The kernel puts an exception's record this far above its context.
    HANDLERS_REACH = 256 * KIB, // The handlers of an exception take less of the stack than this.
};

struct exception_record {
    uint32_t code;
    uint32_t flags;
    uint64_t nested;
    uint64_t address;
    uint32_t parameter_count;
    uint64_t parameters[15];
};

bool context_read(const struct arch *arch, struct bytes context, struct registers *registers)
{
    static const unsigned order[] = {X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP,
                                     X86_64_RBP, X86_64_RSI, X86_64_RDI, X86_64_R8,  X86_64_R9,
                                     X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14,
                                     X86_64_R15, X86_64_RIP};
    uint32_t flags = context.size < CONTEXT_FXSAVE ? 0 : load_u32(context.data + CONTEXT_FLAGS);
    if (!(flags & HAS_CONTROL))
        return false;
    *registers = (struct registers){0};
    for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
        if ((flags & HAS_INTEGERS) || order[i] == arch->sp || order[i] == arch->pc)
            registers_set(registers, order[i],
                          load_u64(context.data + CONTEXT_RAX + i * sizeof(uint64_t)));
    }
    registers_set(registers, X86_64_CS, load_u16(context.data + CONTEXT_CS));
    registers_set(registers, X86_64_SS, load_u16(context.data + CONTEXT_SS));
    registers_set(registers, X86_64_EFLAGS, load_u32(context.data + CONTEXT_EFLAGS));
    if (flags & HAS_VECTORS)
        registers_add_vectors(arch, bytes_slice(context, CONTEXT_FXSAVE, context.size), registers);
    return true;
}

// The record and the context vouch for each other, since both have the exception's place.
static bool read_exception(const struct arch *arch, const uint8_t *record_bytes,
                           const uint8_t *context, struct thread *raiser)
{
    struct exception_record record;
    struct registers registers;
    memcpy(&record, record_bytes, sizeof(record));
    if (!(load_u32(context + CONTEXT_FLAGS) & IS_OF_X64) ||
        record.parameter_count > ARRAY_SIZE(record.parameters) ||
        !context_read(arch, (struct bytes){context, CONTEXT_SIZE}, &registers) ||
        registers.values[arch->pc] != record.address)
        return false;
    raiser->signal =
        exception_as_signal(record.code, record.address, record.parameters, record.parameter_count);
    registers_set(&registers, arch->thread_pointer, raiser->registers.values[arch->thread_pointer]);
    raiser->registers = registers;
    return raiser->signal.number != 0;
}

// A handler is given two pointers side by side, to the record and to the context. The pair and
// both of those lie on the stack, in that order.
bool context_find_exception(struct target *target, uint64_t start, struct thread *raiser)
{
    AUTO_WINDOW struct window stack = {0};
    uint64_t end = system_windows.find_stack(target, raiser).end;
    if (start >= end ||
        error_consume(target_window(target, start, min_u64(end - start, HANDLERS_REACH), &stack)))
        return false;
    const uint8_t *pair;
    for (uint64_t at = start; (pair = window_at(&stack, at, 2 * sizeof(at))); at += sizeof(at)) {
        uint64_t pointers[2];
        memcpy(pointers, pair, sizeof(pointers));
        const uint8_t *record = window_at(&stack, pointers[0], sizeof(struct exception_record));
        const uint8_t *context = window_at(&stack, pointers[1], CONTEXT_SIZE);
        if (record && context && min_u64(pointers[0], pointers[1]) > at &&
            read_exception(target->arch, record, context, raiser))
            return true;
    }
    return false;
}

struct error *context_read_dispatched(struct target *target, uint64_t context,
                                      struct signal_frame *frame)
{
    uint8_t saved[DISPATCHED_RECORD + sizeof(struct exception_record)];
    struct thread raiser = {0};
    *frame = (struct signal_frame){0};
    TRY(target_read(target, context, sizeof(saved), saved));
    if (!context_read(target->arch, (struct bytes){saved, CONTEXT_SIZE}, &frame->registers))
        return error_fault(context, "is not where an exception's registers were saved");
    if (read_exception(target->arch, saved + DISPATCHED_RECORD, saved, &raiser))
        frame->signal = raiser.signal;
    return NULL;
}
