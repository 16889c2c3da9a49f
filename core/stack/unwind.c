// The unwinder finds a thread's physical frames from call-frame information, with the runtime's
// help. It never guesses: a stack that cannot be followed to its end is partial.

#include <inttypes.h>

#include "core/arch/bare_code.h"
#include "core/program/program.h"

enum {
    MOST_FRAMES = 1 << 20
};

// Before any prologue, as after a call through a bad pointer, the return address is in the link
// register, or on top.
static struct error *leave_frameless(struct target *target, struct caller *caller)
{
    const struct arch *arch = target->arch;
    uint64_t top = caller->frame_address = caller->registers.values[arch->sp];
    if (arch->link != arch->pc) {
        if (!registers_have(&caller->registers, arch->link))
            return error_create(ERROR_NOT_FOUND, "its return address was not saved");
        registers_return(arch, &caller->registers);
        return NULL;
    }
    TRY(target_read_word(target, top, &caller->registers.values[arch->pc]));
    caller->registers.values[arch->sp] = caller->frame_address = top + sizeof(uint64_t);
    return NULL;
}

// Only glibc's trampoline on x86-64 has rules that can be trusted. Any is known by its code.
static bool leave_trampoline(struct target *target, const struct physical_frame *frame,
                             struct caller *caller)
{
    const struct kernel_interface *kernel = target->arch->kernel;
    struct signal_frame saved;
    if (!is_signal_trampoline(target, frame->address))
        return false;
    uint64_t context = frame->registers.values[target->arch->sp] + kernel->context_offset;
    if (error_consume(signal_frame_read(target, context, &saved)))
        return false;
    *caller = (struct caller){.registers = saved.registers,
                              .frame_address = saved.registers.values[target->arch->sp],
                              .was_interrupted = true,
                              .signal_context = context};
    return true;
}

// The result is 0 unless a symbol's size shows that its function has the address. The cold part of
// a function has a symbol too, but is not called.
static uint64_t find_start(struct module *module, uint64_t address)
{
    struct symbol symbol;
    return !error_consume(module_symbol_at(module, address, &symbol)) && symbol.size &&
                   !strstr(symbol.raw_name, ".cold")
               ? symbol.address
               : 0;
}

static struct error *leave_module(struct module *module, const struct physical_frame *frame,
                                  struct caller *caller)
{
    struct target *target = module->owner->target;
    const struct kernel_interface *kernel = target->arch->kernel;
    uint64_t inside = frame->address - frame->is_return_address;
    AUTO_ERROR struct error *error = module_find_caller(module, inside, &frame->registers, caller);
    if (error_is_fatal(error))
        return TAKE(error);
    if (kernel && kernel->is_thread_start(target, frame, !error)) {
        *caller = (struct caller){.frame_address = frame->registers.values[target->arch->sp]};
        return NULL;
    }
    if ((!error && !caller->was_interrupted) || leave_trampoline(target, frame, caller) || !error)
        return NULL;
    return bare_code_find_caller(target, frame, find_start(module, inside), caller) ? NULL
                                                                                    : TAKE(error);
}

// createdump marks some libraries' code as data, so a rule for the address counts for more.
static bool is_wild(const struct program *program, const struct physical_frame *frame)
{
    const struct mapping *mapping = target_find_mapping(program->target, frame->address);
    if (mapping && (!mapping->permissions_known || (mapping->permissions & MAY_EXECUTE)))
        return false;
    struct caller caller;
    struct module *module = modules_at(program->modules, frame->address);
    return !module ||
           error_consume(module_find_caller(module, frame->address, &frame->registers, &caller));
}

static struct error *find_caller(struct program *program, const struct thread *thread,
                                 const struct physical_frame *frame, struct caller *caller)
{
    *caller = (struct caller){.registers = frame->registers};
    if (!frame->is_return_address && is_wild(program, frame))
        return leave_frameless(program->target, caller);

    bool stepped = false;
    if (program_offers(program, code.unwind))
        TRY(program->runtime.code.unwind(program->instance, thread, frame, caller, &stepped));
    if (stepped)
        return NULL;

    uint64_t inside = frame->address - frame->is_return_address;
    struct module *module = modules_at(program->modules, inside);
    if (module)
        return leave_module(module, frame, caller);
    if (leave_trampoline(program->target, frame, caller))
        return NULL;
    return error_create(ERROR_NOT_FOUND, "0x%" PRIx64 " is in no module", frame->address);
}

static struct error *step(struct program *program, const struct thread *thread,
                          const struct physical_frame *frame, struct caller *caller)
{
    const struct arch *arch = program->target->arch;
    TRY(find_caller(program, thread, frame, caller));
    struct registers *registers = &caller->registers;
    // The kernel saved more registers than the rules restore.
    struct signal_frame saved;
    if (caller->signal_context &&
        !error_consume(signal_frame_read(program->target, caller->signal_context, &saved)) &&
        saved.registers.values[arch->pc] == registers->values[arch->pc])
        *registers = saved.registers;
    if (!registers_have(registers, arch->pc) || caller->was_interrupted)
        return NULL;
    if (program_offers(program, code.restore_return)) {
        uint64_t slot =
            arch->link == arch->pc ? caller->frame_address - sizeof(uint64_t) : caller->return_slot;
        TRY(error_keep_fatal(program->runtime.code.restore_return(program->instance, thread, slot,
                                                                  &registers->values[arch->pc])));
    }
    registers->values[arch->pc] &= ~arch->signature_bits;
    // A return address of 0 ends a stack, but code that was running has no page of zeros there.
    uint64_t top = frame->registers.values[arch->sp];
    if (registers->values[arch->pc] == 0 && !frame->is_return_address &&
        target_page_is_zeros(program->target, top))
        return error_fault(top, ZEROED_STACK_EXPLANATION);
    // The innermost frame alone may have pushed nothing.
    uint64_t lowest = frame->registers.values[arch->sp] + frame->is_return_address;
    if (registers->values[arch->pc] != 0 && registers->values[arch->sp] < lowest)
        return error_create(ERROR_CORRUPT, "the next frame is not above this one");
    return NULL;
}

struct error *stack_unwind(struct program *program, const struct thread *thread,
                           physical_frame_visitor *visit, void *context, struct partial *partial)
{
    if (program_offers(program, threads.listed_frames)) {
        struct error *error = program->runtime.threads.listed_frames(
            program->instance, thread->own_id, visit, context);
        return partial_go_on_without(partial, "frames", error);
    }
    unsigned pc = program->target->arch->pc;
    struct physical_frame frame = {.registers = thread->registers,
                                   .address = thread->registers.values[pc]};
    for (size_t depth = 0; depth < MOST_FRAMES; depth++) {
        TRY(progress_check(program->options.progress));
        struct caller caller;
        AUTO_ERROR struct error *error = step(program, thread, &frame, &caller);
        if (error_is_fatal(error))
            return TAKE(error);
        frame.is_signal_trampoline = !error && caller.was_interrupted;
        frame.signal_context = error ? 0 : caller.signal_context;
        frame.frame_address = error ? 0 : caller.frame_address;
        frame.has_mounted = !error && caller.has_mounted;
        frame.parked_callees = error ? 0 : caller.parked_callees;
        frame.place = error ? 0 : caller.place;
        TRY(visit(context, &frame));
        if (error) {
            partial_add(partial, frame.address, 0, "the stack of thread %" PRIu64 " ends early: %s",
                        thread->id, error->message);
            return NULL;
        }
        if (!registers_have(&caller.registers, pc) ||
            (caller.registers.values[pc] == 0 && !caller.was_interrupted))
            return NULL;
        frame = (struct physical_frame){
            .registers = caller.registers,
            .address = caller.registers.values[pc],
            .is_return_address = !caller.was_interrupted,
        };
    }
    partial_add(partial, frame.address, 0, "thread %" PRIu64 " has over %d frames", thread->id,
                MOST_FRAMES);
    return NULL;
}
