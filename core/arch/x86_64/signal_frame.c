// This file reads what Linux saves on a stack when it calls a signal's handler.

#include <signal.h>

#include "core/api/x86_64.h"
#include "core/arch/x86_64/parts.h"

enum {
    PAGE_FAULT = 14,
    RESUME_FLAG = 1 << 16,
    SYSCALL_INSTRUCTION = 0x050f,
};

static const unsigned saved_order[] = {
    X86_64_R8,  X86_64_R9,  X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13,
    X86_64_R14, X86_64_R15, X86_64_RDI, X86_64_RSI, X86_64_RBP, X86_64_RBX,
    X86_64_RDX, X86_64_RAX, X86_64_RCX, X86_64_RSP, X86_64_RIP, X86_64_EFLAGS,
};

// This is the x86-64 kernel's ucontext, and the siginfo after it.
struct saved_context {
    uint64_t flags;
    uint64_t link;
    uint64_t alternate_stack[3];
    uint64_t registers[ARRAY_SIZE(saved_order)];
    uint64_t segments;
    uint64_t error_code;
    uint64_t trap;
    uint64_t old_mask;
    uint64_t faulted_address;
    uint64_t vectors;
    uint64_t reserved[8];
    uint64_t mask;

    int32_t number;
    int32_t os_error;
    int32_t code;
    uint64_t address;
};

static bool follows_system_call(struct target *target, const struct registers *registers)
{
    uint64_t before;
    return !error_consume(target_read_unsigned(target,
                                               registers->values[X86_64_RIP] - sizeof(uint16_t),
                                               sizeof(uint16_t), &before)) &&
           before == SYSCALL_INSTRUCTION;
}

// The siginfo is written only for a handler that asked for it, and is otherwise whatever the stack
// had. The trap is always there, but is the thread's last, whatever this signal is for.
static bool is_info_credible(const struct saved_context *saved, const struct registers *registers)
{
    if (saved->number <= 0 || saved->number >= NSIG || saved->os_error != 0 ||
        saved->code < SI_TKILL || saved->code > SI_KERNEL)
        return false;
    if (saved->number == SIGSEGV && saved->code > 0 && saved->code < SI_KERNEL)
        return saved->address == saved->faulted_address;
    // The processor marks an instruction that faulted, but also one whose page was only slow to
    // come. So a signal that may have been sent to end the process is still believed.
    bool has_just_faulted =
        saved->trap == PAGE_FAULT && (registers->values[X86_64_EFLAGS] & RESUME_FLAG);
    return !has_just_faulted || saved->number == SIGSEGV || saved->number == SIGBUS ||
           saved->number == SIGABRT;
}

static struct signal_record identify(struct target *target, const struct saved_context *saved,
                                     const struct registers *registers)
{
    if (is_info_credible(saved, registers))
        return (struct signal_record){.number = saved->number,
                                      .has_details = true,
                                      .code = saved->code,
                                      .fault_address = saved->address};
    if (saved->trap == PAGE_FAULT && !follows_system_call(target, registers))
        return (struct signal_record){.number = SIGSEGV,
                                      .has_details = true,
                                      .code = SIGNAL_CODE_UNKNOWN,
                                      .fault_address = saved->faulted_address};
    return (struct signal_record){0};
}

struct error *x86_64_read_signal_frame(struct target *target, uint64_t context,
                                       struct signal_frame *frame)
{
    struct saved_context saved;
    uint8_t vectors[MOST_VECTOR_BYTES];
    TRY(target_read(target, context, sizeof(saved), &saved));
    *frame = (struct signal_frame){0};
    for (size_t i = 0; i < ARRAY_SIZE(saved_order); i++)
        registers_set(&frame->registers, saved_order[i], saved.registers[i]);
    size_t size = target_read_some(target, saved.vectors, sizeof(vectors), vectors);
    registers_add_vectors(target_arch(target), (struct bytes){vectors, size}, &frame->registers);
    frame->signal = identify(target, &saved, &frame->registers);
    return NULL;
}
