// This file reads what Linux saves on a stack when it calls a signal's handler.

#include <limits.h>
#include <signal.h>

#include "core/arch/arm64/effects.h"
#include "core/arch/arm64/parts.h"

enum {
    VECTORS_RECORD = 0x46508001,
    SYNDROME_RECORD = 0x45535201,
    RECORD_HEADER = 8,
    VECTORS_IN_RECORD = 16,

    CLASS_SHIFT = 26,
    CLASS_MASK = 0x3f,
    INSTRUCTION_ABORT = 0x20,
    DATA_ABORT = 0x24,
};

// This is the siginfo, and the ucontext after it.
struct saved_context {
    int32_t number;
    int32_t os_error;
    int32_t code;
    uint64_t address;
    uint64_t rest_of_info[13];

    uint64_t flags;
    uint64_t link;
    uint64_t alternate_stack[3];
    uint64_t mask[17];
    uint64_t faulted_address;
    uint64_t registers[ARM64_PSTATE + 1];
    uint64_t padding;
    uint8_t records[1024]; // There is room for more, but those that are read come first.
};

// The result includes the record's header, and is empty if there is none.
static struct bytes find_record(const struct saved_context *saved, uint32_t kind)
{
    struct bytes left = {saved->records, sizeof(saved->records)};
    while (left.size >= RECORD_HEADER && load_u32(left.data + sizeof(kind)) >= RECORD_HEADER) {
        uint32_t size = load_u32(left.data + sizeof(kind));
        if (load_u32(left.data) == kind)
            return bytes_slice(left, 0, size);
        left = bytes_slice(left, size, SIZE_MAX);
    }
    return (struct bytes){0};
}

// The syndrome is that of the thread's last fault that raised a signal, whatever this one is for.
static bool has_faulted(const struct saved_context *saved)
{
    struct cursor cursor = cursor_at(find_record(saved, SYNDROME_RECORD), RECORD_HEADER);
    uint64_t class = cursor_unsigned(&cursor, sizeof(uint64_t)) >> CLASS_SHIFT & CLASS_MASK;
    return class == INSTRUCTION_ABORT || class == DATA_ABORT;
}

// This says whether the instruction that was interrupted is at that fault's address, or reaches it.
static bool has_just_faulted(struct target *target, const struct saved_context *saved)
{
    enum {
        REACH = 64 * 1024
    };
    uint64_t word;
    if (!has_faulted(saved) || saved->registers[ARM64_PC] == saved->faulted_address)
        return has_faulted(saved);
    if (error_consume(target_read_unsigned(target, saved->registers[ARM64_PC],
                                           ARM64_INSTRUCTION_SIZE, &word)) ||
        !arm64_accesses_memory((uint32_t)word))
        return false;
    uint64_t base = saved->registers[arm64_register_at((uint32_t)word, FIELD_BASE)];
    return arm64_effect_of((uint32_t)word).kind != EFFECT_ACCESS ||
           saved->faulted_address - base + REACH < 2 * (uint64_t)REACH;
}

// The siginfo is written only for a handler that asked for it, and is otherwise whatever the stack
// had. Its address has lost any tag. A signal that may have been sent to end the process is
// believed even at an instruction that has faulted.
static bool is_info_credible(struct target *target, const struct saved_context *saved)
{
    if (saved->number <= 0 || saved->number >= NSIG || saved->os_error != 0 ||
        saved->code < SI_TKILL || saved->code > SI_KERNEL)
        return false;
    if (saved->number == SIGSEGV && saved->code > 0 && saved->code < SI_KERNEL)
        return (saved->address ^ saved->faulted_address) << CHAR_BIT == 0;
    return saved->number == SIGSEGV || saved->number == SIGBUS || saved->number == SIGABRT ||
           !has_just_faulted(target, saved);
}

static struct signal_record identify(struct target *target, const struct saved_context *saved,
                                     const struct registers *registers)
{
    if (is_info_credible(target, saved))
        return (struct signal_record){.number = saved->number,
                                      .has_details = true,
                                      .code = saved->code,
                                      .fault_address = saved->address};
    if (has_faulted(saved) && !arm64_is_beside_system_call(target, registers))
        return (struct signal_record){.number = SIGSEGV,
                                      .has_details = true,
                                      .code = SIGNAL_CODE_UNKNOWN,
                                      .fault_address = saved->faulted_address};
    return (struct signal_record){0};
}

struct error *arm64_read_signal_frame(struct target *target, uint64_t context,
                                      struct signal_frame *frame)
{
    struct saved_context saved;
    TRY(target_read(target, context - offsetof(struct saved_context, flags), sizeof(saved),
                    &saved));
    *frame = (struct signal_frame){0};
    for (unsigned number = 0; number < ARRAY_SIZE(saved.registers); number++)
        registers_set(&frame->registers, number, saved.registers[number]);
    registers_add_vectors(
        target_arch(target),
        bytes_slice(find_record(&saved, VECTORS_RECORD), VECTORS_IN_RECORD, SIZE_MAX),
        &frame->registers);
    frame->signal = identify(target, &saved, &frame->registers);
    return NULL;
}
