#include "core/profile/sampled_stack.h"

#include "core/stack/frames.h"

struct collector {
    struct profile *profile;
    VECTOR(uint32_t) frames; // The innermost frame is first.
    bool skips_native;       // Native frames are skipped until there is a managed one.
};

static struct error *add_name(struct collector *collector, const char *name, enum frame_kind kind)
{
    uint32_t frame;
    TRY(profile_frame(collector->profile, name, kind, &frame));
    return vector_push(&collector->frames, frame);
}

static struct error *add_frame(void *context, const struct frame *frame)
{
    struct collector *collector = context;
    collector->skips_native &= !frame->is_managed;
    if (collector->skips_native)
        return NULL;
    enum frame_kind kind = !frame->is_managed  ? FRAME_NATIVE
                           : frame->is_library ? FRAME_LIBRARY
                                               : FRAME_MANAGED;
    if (frame->function)
        return add_name(collector, frame->function, kind);
    AUTO_TEXT struct text name = {0};
    text_format(&name, "[%s]", frame->module ? frame->module : "generated code");
    // Frames that cannot be told apart are one.
    const struct profile_frame *same =
        map_get_name(&collector->profile->frames_by_name, text_string(&name));
    bool repeats =
        same && collector->frames.count > 0 && *vector_last(&collector->frames) == same->index;
    return repeats ? NULL : add_name(collector, text_string(&name), kind);
}

static struct error *ignore_frame(void *context, const struct frame *frame)
{
    (void)context;
    (void)frame;
    return NULL;
}

struct error *sampled_stack_prepare(struct program *program)
{
    struct runtime_description runtime;
    struct module *modules[] = {program->modules->executable, NULL, NULL};
    program_describe(program, &runtime);
    modules[1] = runtime.module;
    TRY(error_keep_fatal(modules_find(program->modules, "libc", &modules[2])));
    array_each (module, modules) {
        if (*module)
            TRY(error_keep_fatal(address_each_frame(
                program, (*module)->start + ((*module)->end - (*module)->start) / 2, false,
                ignore_frame, NULL)));
    }
    return NULL;
}

static struct error *collect(struct program *program, const struct perf_sample *sample,
                             struct collector *collector, struct sampled_stack *stack)
{
    struct partial ending = {0};
    if (collector->profile->counts_bytes) {
        struct allocation allocation = {0};
        TRY(error_keep_fatal(program_call(program, "allocations", live.read_allocation,
                                          &sample->thread, &allocation)));
        stack->weight = allocation.bytes;
        TRY(add_name(collector, allocation.type ? allocation.type : "[unknown type]", FRAME_TYPE));
    } else if (sample->is_in_kernel) {
        TRY(add_name(collector, "[kernel]", FRAME_KERNEL));
    }
    // The kernel reports the id that the thread has here, and its runtime may know it by another.
    struct thread thread = sample->thread;
    const struct thread *listed = target_find_thread(program->target, thread.id);
    thread.own_id = listed ? listed->own_id : thread.own_id;
    struct error *error = stack_each_frame(program, &thread, add_frame, collector, &ending);
    stack->is_broken = error || is_partial(&ending);
    TRY(error_keep_fatal(error));
    if (stack->is_broken || collector->frames.count == 0)
        TRY(add_name(collector, "[broken stack]", FRAME_OTHER));
    while (collector->frames.count > 0)
        TRY(profile_child(collector->profile, stack->leaf,
                          collector->frames.items[--collector->frames.count], &stack->leaf));
    return NULL;
}

// A stack is read as it was when it was sampled. What lies between the copied bytes and the end of
// the overlay has changed since, and is missing.
struct stack_copy {
    // The overlay is first, so that a pointer to it is one to the copy.
    struct target_overlay overlay;
    struct bytes bytes;
};

static struct error *read_stack_copy(const struct target_overlay *overlay, uint64_t size,
                                     struct window *window)
{
    const struct stack_copy *copy = (const struct stack_copy *)overlay;
    window->bytes = bytes_slice(copy->bytes, window->address - overlay->range.start, size);
    return window->bytes.size
               ? NULL
               : error_fault(window->address, "is beyond the sampled part of the stack");
}

struct error *sampled_stack_add(struct program *program, const struct perf_sample *sample,
                                struct profile *profile, struct sampled_stack *stack)
{
    struct target *target = program->target;
    struct collector collector = {.profile = profile, .skips_native = profile->counts_bytes};
    uint64_t pointer = sample->thread.registers.values[target->arch->sp];
    const struct mapping *mapping = target_find_mapping(target, pointer);
    *stack = (struct sampled_stack){.leaf = PROFILE_TOP, .weight = 1};
    // A copy that is shorter than SAMPLED_STACK has had nothing cut off.
    uint64_t end = pointer + sample->stack.size;
    if (mapping && sample->stack.size == SAMPLED_STACK)
        end = max_u64(mapping->end, end);
    struct stack_copy copy = {{.range = {pointer, end}, .window = read_stack_copy}, sample->stack};
    target_add_overlay(target, &copy.overlay);
    struct error *error = collect(program, sample, &collector, stack);
    target_remove_overlay(target, &copy.overlay);
    vector_deinit(&collector.frames);
    return error;
}
