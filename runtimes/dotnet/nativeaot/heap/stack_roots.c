// Native code that P/Invoke calls holds no references. The runtime's own helpers may, so their
// frames stay uncovered, but for the stubs that throw an exception and call its handlers.

#include "runtimes/dotnet/nativeaot/heap/stack_roots.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/nativeaot/vm/functions.h"
#include "runtimes/dotnet/nativeaot/vm/processor.h"
#include "runtimes/dotnet/nativeaot/vm/system.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"

struct thread_walk {
    struct frame_walk walk; // It comes first, so that the hooks can find the rest.
    uint64_t transition;    // It is the record of the P/Invoke that the thread is in, or else 0.
};

static void thread_walk_deinit(struct thread_walk *state)
{
    vector_deinit(&state->walk.dispatches);
}

// Another module may be a Native AOT library, but that has a heap of its own.
static struct error *find_code(void *instance, uint64_t address, struct frame_code *code)
{
    struct nativeaot *aot = instance;
    bool is_managed = false;
    *code = (struct frame_code){.kind = CODE_NATIVE};
    TRY(module_require_binary(aot->module));
    TRY(is_managed_code(aot, address, &is_managed));
    return is_managed ? managed_function_at(aot, address, code) : NULL;
}

static bool is_throwing_stub(const struct frame_walk *walk, const struct native_run *run)
{
    const struct nativeaot *aot = walk->instance;
    vector_each (record, &walk->dispatches) {
        if (*record == run->stack.start + aot->system->dispatch_offset)
            return true;
    }
    return false;
}

// P/Invoke keeps its record in the managed frame, and a helper in its own.
static struct error *explain_run(struct frame_walk *walk, const struct native_run *run,
                                 bool *is_explained)
{
    uint64_t transition = ((struct thread_walk *)walk)->transition;
    struct address_range caller = frame_walk_extent(walk, run->end);
    bool is_stub = run->end == run->first + 1;
    if (run->first == 0)
        *is_explained = transition >= caller.start && transition < caller.end;
    else
        *is_explained = run->calls_entry_point ||
                        (is_stub && (run->calls_funclet || is_throwing_stub(walk, run)));
    return NULL;
}

// The result says whether any register changed.
static bool copy_registers(const struct registers *from, uint64_t mask, struct registers *to)
{
    bool has_changed = false;
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        if (mask >> number & 1 && registers_have(from, number)) {
            has_changed |= to->values[number] != from->values[number];
            registers_set(to, number, from->values[number]);
        }
    }
    return has_changed;
}

static struct error *step_again(struct frame_walk *walk, const struct physical_frame *frame,
                                struct caller *caller)
{
    struct nativeaot *aot = walk->instance;
    uint64_t inside = frame->address - frame->is_return_address;
    struct module *module = modules_at(program_modules(walk->program), inside);
    bool stepped = false;
    if (!module || frame->is_signal_trampoline)
        return error_stop();
    if (!aot->system->describes_every_frame)
        TRY(aot->processor->unwind(aot, frame, caller, &stepped));
    return stepped ? NULL : module_find_caller(module, inside, &frame->registers, caller);
}

// A handler may overwrite any register that its parent has saved, so the frames from the parent on
// are unwound again.
static void inherit_registers(struct frame_walk *walk, size_t caller, size_t parent)
{
    const struct target *target = program_target(walk->program);
    const struct register_roles *roles = target_register_roles(target);
    uint64_t mask = target_callee_saved(target) & ((UINT64_C(1) << roles->pc) - 1) &
                    ~(UINT64_C(1) << roles->sp | UINT64_C(1) << roles->frame_pointer);
    struct caller next = {.registers = walk->frames[caller].frame.registers};
    for (size_t i = parent; i < walk->count; i++) {
        struct physical_frame *frame = &walk->frames[i].frame;
        if (!copy_registers(&next.registers, mask, &frame->registers) ||
            error_consume(step_again(walk, frame, &next)))
            return;
    }
}

// Managed code registers memory on its stack that no map describes, as for reflection's arguments.
static struct error *visit_registered(struct frame_walk *walk, uint64_t thread)
{
    struct nativeaot *aot = walk->instance;
    struct layout *layout = &aot->layout;
    struct list_guard guard = {.items = "registered references"};
    uint64_t record;
    TRY(layout_read_word(layout, AOT_THREAD_REGISTRATIONS, thread, &record));
    while (record) {
        uint64_t first;
        uint64_t count;
        TRY(list_guard_step(&guard, record));
        TRY(layout_read_word(layout, AOT_REGISTRATION_SLOTS, record, &first));
        TRY(layout_read(layout, AOT_REGISTRATION_COUNT, record, sizeof(uint32_t), &count));
        TRY(frame_walk_visit_slots(walk, first, count));
        TRY(layout_read_word(layout, AOT_REGISTRATION_NEXT, record, &record));
    }
    return NULL;
}

static struct error *list_dispatches(struct frame_walk *walk, uint64_t thread)
{
    struct nativeaot *aot = walk->instance;
    struct list_guard guard = {.items = "exceptions"};
    uint64_t record;
    TRY(layout_read_word(&aot->layout, AOT_THREAD_EXCEPTIONS, thread, &record));
    while (record) {
        TRY(list_guard_step(&guard, record));
        TRY(vector_push(&walk->dispatches, record));
        TRY(layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_PREVIOUS, record, &record));
    }
    return NULL;
}

static struct error *read_gc_info(void *instance, uint64_t address, size_t size, void *buffer)
{
    const struct nativeaot *aot = instance;
    return target_read(aot->target, address, size, buffer);
}

struct error *aot_stack_roots(void *instance, const struct thread *thread,
                              struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                              void *context)
{
    static const struct frame_source source = {read_gc_info, find_code, explain_run,
                                               inherit_registers};
    struct nativeaot *aot = instance;
    CLEANUP(thread_walk_deinit)
    struct thread_walk state = {.walk = {&source, gc_info_format_of(aot->target, aot->version),
                                         aot->program, aot, frames, count, visit, context,
                                         .dispatches = {0}}};
    TRY(threads_load(aot));
    uint64_t record = thread_table_find(&aot->threads, thread->own_id);
    if (!record || aot->is_unknown_version || !state.walk.format || count == 0)
        return NULL;
    TRY(layout_read_word(&aot->layout, AOT_THREAD_TRANSITION, record, &state.transition));
    TRY(list_dispatches(&state.walk, record));
    TRY(frame_walk_run(&state.walk));
    return visit_registered(&state.walk, record);
}
