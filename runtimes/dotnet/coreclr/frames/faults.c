#include "runtimes/dotnet/coreclr/frames/faults.h"

#include <signal.h>

#include "runtimes/dotnet/coreclr/vm/threads.h"

enum {
    LARGEST_HANDLER_FRAMES = 32 * 1024
};

static bool follows_trampoline(struct coreclr *clr, uint64_t context)
{
    uint64_t trampoline;
    return !error_consume(
               target_read_word(clr->target, context - sizeof(trampoline), &trampoline)) &&
           modules_at(program_modules(clr->program), trampoline);
}

// This says whether the kernel saved a signal's context there, for this instruction.
static bool is_signal_context(struct coreclr *clr, uint64_t context, uint64_t instruction,
                              struct signal_frame *saved)
{
    return (!clr->processor->pushes_trampoline || follows_trampoline(clr, context)) &&
           !error_consume(signal_frame_read(clr->target, context, saved)) &&
           saved->registers.values[target_register_roles(clr->target)->pc] == instruction &&
           saved->signal.number != 0;
}

// The runtime's handler moves to another stack, where it pretends that the instruction called it.
// The frames that it calls there still point to what the kernel saved.
static struct error *leave_moved_handler(struct coreclr *clr, const struct thread *thread,
                                         const struct physical_frame *frame, struct caller *caller,
                                         bool *stepped)
{
    const struct register_roles *roles = target_register_roles(clr->target);
    struct caller found;
    TRY(module_find_caller(clr->module, frame->address - 1, &frame->registers, &found));
    uint64_t instruction = target_plain_address(clr->target, found.registers.values[roles->pc]);
    uint64_t top = frame->registers.values[roles->sp];
    uint64_t bottom = max_u64(thread->registers.values[roles->sp], top - LARGEST_HANDLER_FRAMES);
    if (!registers_have(&found.registers, roles->pc) || module_contains(clr->module, instruction))
        return NULL;
    for (uint64_t slot = top; slot >= bottom && !*stepped; slot -= sizeof(slot)) {
        uint64_t context;
        struct signal_frame saved;
        TRY(target_read_word(clr->target, slot, &context));
        *stepped = is_signal_context(clr, context, instruction, &saved);
        if (*stepped)
            *caller = (struct caller){saved.registers, found.frame_address, true, context,
                                      .has_mounted = false};
    }
    return NULL;
}

// The runtime handles a fault as if the instruction had called it, though it may be its method's
// first.
static struct error *leave_fault_handler(struct coreclr *clr, const struct thread *thread,
                                         const struct physical_frame *frame, struct caller *caller,
                                         bool *stepped)
{
    uint64_t record;
    AUTO_VECTOR clr_dispatches dispatches = {0};
    TRY(clr_thread_find(clr, thread->own_id, &record));
    if (record)
        TRY(clr_thread_exceptions(clr, record, &dispatches));
    vector_each (dispatch, &dispatches) {
        if (!dispatch->faulted_at || *stepped)
            continue;
        struct caller found;
        TRY(module_find_caller(clr->module, frame->address - 1, &frame->registers, &found));
        *stepped =
            found.registers.values[target_register_roles(clr->target)->pc] == dispatch->faulted_at;
        if (*stepped) {
            *caller = found;
            caller->was_interrupted = true;
        }
    }
    return NULL;
}

struct error *clr_fault_unwind(struct coreclr *clr, const struct thread *thread,
                               const struct physical_frame *frame, struct caller *caller,
                               bool *stepped)
{
    if (thread->signal.number && thread->signal.number != SIGSTOP)
        TRY(error_keep_fatal(leave_moved_handler(clr, thread, frame, caller, stepped)));
    return *stepped ? NULL
                    : error_keep_fatal(leave_fault_handler(clr, thread, frame, caller, stepped));
}
