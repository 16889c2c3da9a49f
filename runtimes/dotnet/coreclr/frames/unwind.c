#include "runtimes/dotnet/coreclr/frames/unwind.h"

#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/frames/faults.h"
#include "runtimes/dotnet/coreclr/vm/system.h"

// Stubs and write barriers call nothing, and mostly push nothing. They then return to a method.
static struct error *leave_frameless(struct coreclr *clr, const struct physical_frame *frame,
                                     struct caller *caller, bool *stepped)
{
    struct caller found;
    struct managed_code code;
    TRY(clr->processor->find_caller(clr, 0, (struct runtime_function){0}, frame, &found));
    uint64_t address = found.registers.values[target_register_roles(clr->target)->pc];
    TRY(clr_code_at(clr, target_plain_address(clr->target, address) - 1, &code));
    *stepped = code.method != 0;
    if (*stepped)
        *caller = found;
    return NULL;
}

struct error *clr_unwind(void *instance, const struct thread *thread,
                         const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    struct coreclr *clr = instance;
    struct managed_code code;
    uint64_t inside = frame->address - frame->is_return_address;
    const struct module *module = modules_at(program_modules(clr->program), inside);
    if (module == clr->module && clr->system->moves_signal_handlers && frame->is_return_address)
        return clr_fault_unwind(clr, thread, frame, caller, stepped);
    if (clr_is_native_code(clr, inside))
        return NULL;
    TRY(clr_code_at(clr, inside, &code));
    if (code.function.end == 0)
        return frame->is_return_address ? NULL : leave_frameless(clr, frame, caller, stepped);
    TRY(clr->processor->find_caller(clr, code.base, code.function, frame, caller));
    *stepped = true;
    return NULL;
}
