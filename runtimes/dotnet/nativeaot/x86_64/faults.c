// The runtime's signal handler resumes a faulting thread in a stub, RhpThrowHwEx, whose call-frame
// rules take it to have been called. The stub keeps its ExInfo at the top of its frame, and that
// leads to the registers of the fault. So the stub is recognised without symbols.

#include "runtimes/dotnet/nativeaot/x86_64/faults.h"

#include "runtimes/dotnet/nativeaot/vm/threads.h"

enum {
    KIND_MASK = 3,
    KIND_HARDWARE_FAULT = 2,
    MOST_NESTED_EXCEPTIONS = 1024,
    DIRECT_CALL = 0xe8,
    DIRECT_CALL_SIZE = 5,
};

// These are the members of PAL_LIMITED_CONTEXT. The stub stores zeros for rax and rdx.
struct fault_context {
    uint64_t ip, rsp, rbp, rax, rbx, rdx, r12, r13, r14, r15;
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

static void restore(const struct fault_context *context, struct registers *registers)
{
    *registers = (struct registers){0};
    registers_set(registers, X86_64_RIP, context->ip);
    registers_set(registers, X86_64_RSP, context->rsp);
    registers_set(registers, X86_64_RBP, context->rbp);
    registers_set(registers, X86_64_RBX, context->rbx);
    registers_set(registers, X86_64_R12, context->r12);
    registers_set(registers, X86_64_R13, context->r13);
    registers_set(registers, X86_64_R14, context->r14);
    registers_set(registers, X86_64_R15, context->r15);
}

struct error *fault_unwind(void *instance, const struct thread *thread,
                           const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    struct nativeaot *aot = instance;
    uint64_t top = frame->registers.values[X86_64_RSP];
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
    struct fault_context context;
    TRY(layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_CONTEXT, top, &address));
    TRY(target_read(aot->target, address, sizeof(context), &context));
    *caller = (struct caller){.frame_address = context.rsp, .was_interrupted = true};
    restore(&context, &caller->registers);
    return NULL;
}

struct error *fault_as_return_address(struct nativeaot *aot, uint64_t *address)
{
    struct function_extent extent;
    AUTO_VECTOR instructions code = {0};
    // Nearly every exception comes from a direct call, which needs no disassembler to be told.
    struct bytes before = module_constant_bytes(aot->module, *address - DIRECT_CALL_SIZE);
    TRY(module_function_at(aot->module, *address, &extent));
    if (*address != extent.start && before.size > 0 && before.data[0] == DIRECT_CALL)
        return NULL;
    TRY(module_disassemble(aot->module, extent.start, &code));
    vector_each (instruction, &code) {
        if (instruction->address == *address) {
            *address += instruction == code.items || !instruction[-1].is_call;
            break;
        }
    }
    return NULL;
}
