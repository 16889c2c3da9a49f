// The runtime's signal handler resumes a faulting thread in a stub, RhpThrowHwEx, whose call-frame
// rules take it to have been called. The stub keeps its ExInfo at the top of its frame, and that
// leads to the registers of the fault. So the stub is recognised without symbols.

#include "runtimes/dotnet/nativeaot/vm/faults.h"

#include "runtimes/dotnet/nativeaot/vm/processor.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"

enum {
    KIND_MASK = 3,
    KIND_HARDWARE_FAULT = 2,
    MOST_NESTED_EXCEPTIONS = 1024,
};

static struct error *is_dispatch(struct nativeaot *aot, const struct thread *thread,
                                 uint64_t address, bool *found)
{
    uint64_t dispatch;
    TRY(thread_latest_dispatch(aot, thread->own_id, &dispatch));
    for (unsigned i = 0; dispatch && dispatch != address && i < MOST_NESTED_EXCEPTIONS; i++)
        TRY(layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_PREVIOUS, dispatch, &dispatch));
    *found = dispatch && dispatch == address;
    return NULL;
}

struct error *fault_unwind(void *instance, const struct thread *thread,
                           const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    struct nativeaot *aot = instance;
    uint64_t top = target_stack_pointer(aot->target, &frame->registers);
    bool found = false;
    uint64_t kind = 0;
    // Without the runtime's list of threads, a stack still has its call-frame rules.
    TRY(error_keep_fatal(is_dispatch(aot, thread, top, &found)));
    if (found)
        TRY(layout_read(&aot->layout, AOT_EXCEPTION_INFO_KIND, top, sizeof(uint8_t), &kind));
    *stepped = (kind & KIND_MASK) == KIND_HARDWARE_FAULT;
    if (!*stepped)
        return NULL;

    uint64_t address;
    uint64_t context[MOST_CONTEXT_WORDS];
    const struct aot_processor *processor = aot->processor;
    TRY(layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_CONTEXT, top, &address));
    TRY(target_read(aot->target, address, processor->context_words * sizeof(*context), context));
    *caller = (struct caller){.was_interrupted = true};
    for (size_t i = 0; i < processor->context_words; i++) {
        if (processor->context_registers[i] < MOST_REGISTERS)
            registers_set(&caller->registers, processor->context_registers[i], context[i]);
    }
    caller->frame_address = target_stack_pointer(aot->target, &caller->registers);
    return NULL;
}

struct error *fault_as_return_address(struct nativeaot *aot, uint64_t *address)
{
    struct function_extent extent;
    bool follows_call = false;
    TRY(module_function_at(aot->module, *address, &extent));
    if (*address != extent.start)
        TRY(aot->processor->follows_call(aot->module, extent.start, *address, &follows_call));
    *address += !follows_call;
    return NULL;
}
