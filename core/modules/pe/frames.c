// This file steps out of the frames of a PE module, two of which its unwind data do not explain.

#include <inttypes.h>

#include "core/modules/pe/state.h"

static struct error *note_landmark(void *context, const char *name, uint32_t address)
{
    struct module *module = context;
    if (string_equal(name, "RtlUserThreadStart"))
        pe_module_of(module)->thread_start = module->start + address;
    if (string_equal(name, "KiUserExceptionDispatcher"))
        pe_module_of(module)->exception_dispatcher = module->start + address;
    return NULL;
}

static struct error *read_landmarks(struct module *module, const struct pe_image *image)
{
    struct pe_module *state = pe_module_of(module);
    if (!state->has_read_landmarks && module_name_matches(module->name, "ntdll"))
        TRY(error_keep_fatal(pe_each_export(image, note_landmark, module)));
    state->has_read_landmarks = true;
    return NULL;
}

// The kernel starts the dispatcher with the interrupted registers on top of the stack.
static struct error *leave_dispatcher(struct target *target, const struct registers *registers,
                                      struct caller *caller)
{
    struct signal_frame saved;
    uint64_t context = registers->values[target->arch->sp];
    TRY(signal_frame_read(target, context, &saved));
    *caller = (struct caller){.registers = saved.registers,
                              .frame_address = saved.registers.values[target->arch->sp],
                              .was_interrupted = true,
                              .signal_context = context};
    return NULL;
}

struct error *pe_module_find_caller(struct module *module, uint64_t address,
                                    const struct registers *registers, struct caller *caller)
{
    struct target *target = module->owner->target;
    const struct pe_module *state = pe_module_of(module);
    const struct pe_image *image;
    struct runtime_function function;
    uint64_t index;
    TRY(pe_module_image(module, &image));
    TRY(read_landmarks(module, image));
    struct function_table table = pe_function_table(image);
    TRY(function_table_find(&table, address, &function, &index));
    uint64_t start = module->start + function.start;
    if (start == state->exception_dispatcher)
        return leave_dispatcher(target, registers, caller);

    struct physical_frame frame = {.registers = *registers,
                                   .address = registers->values[target->arch->pc]};
    frame.is_return_address = frame.address != address;
    // Only a function that calls nothing may lack an entry.
    if (!function.end && frame.is_return_address)
        return error_create(ERROR_NOT_FOUND, "%s has no unwind rule for 0x%" PRIx64, module->name,
                            address);
    TRY(function_table_find_caller(&table, function, &frame, target->arch->callee_saved, caller));
    // The outermost frame has an end like any other, but no caller.
    if (start == state->thread_start)
        caller->registers = (struct registers){0};
    return NULL;
}
