#include "runtimes/dotnet/coreclr/x86_64/unwind.h"

#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/vm/image.h"
#include "runtimes/dotnet/coreclr/vm/system.h"
#include "runtimes/dotnet/coreclr/x86_64/faults.h"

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
    if (module == clr->module && clr->system->moves_signal_handlers && frame->is_return_address)
        return clr_fault_unwind(clr, thread, frame, caller, stepped);
    if (clr_is_native_code(clr, inside))
        return NULL;
    TRY(clr_code_at(clr, inside, &code));
    if (code.function.end == 0) {
        if (!frame->is_return_address)
            TRY(is_frameless(clr, frame, stepped));
        if (!*stepped)
            return NULL;
    }
    struct function_table table = {.memory = image_memory(clr), .base = code.base};
    TRY(function_table_find_caller(&table, code.function, frame, target_callee_saved(clr->target),
                                   caller));
    *stepped = true;
    return NULL;
}
