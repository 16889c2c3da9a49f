#include "core/profile/recording/stack_namer.h"

#include "core/stack/frames.h"

enum {
    MOST_NAMES = 1 << 19,
    MOST_FRAMES = 1 << 13,
    MOST_KNOWN = 1 << 17,
};

// While a stack is collected, this bit marks the frames of a native program that hosts the runtime.
#define HOSTS_OWN (UINT32_C(1) << 31)

// These are the frames of one address, the innermost first.
struct known_frames {
    size_t count;
    uint32_t frames[];
};

struct collector {
    struct stack_namer *namer;
    struct program *program;
    struct partial ending;
    bool is_reusable;           // The frames of the address in hand follow from it alone.
    struct physical_frame last; // Only a frame that lacks its frame pointer is kept here.
};

static void forget(struct known_code *known)
{
    map_deinit(&known->by_address);
    arena_deinit(&known->arena);
}

void stack_namer_forget(struct stack_namer *namer, bool modules_too)
{
    forget(&namer->generated);
    if (modules_too || namer->in_modules.by_address.count > MOST_KNOWN)
        forget(&namer->in_modules);
}

void stack_namer_deinit(struct stack_namer *namer)
{
    stack_namer_forget(namer, true);
    profile_deinit(&namer->names);
    vector_deinit(&namer->found);
}

struct error *stack_namer_intern(struct stack_namer *namer, const char *name, enum frame_kind kind,
                                 uint32_t *frame)
{
    struct profile *names = &namer->names;
    return names->frames.count < MOST_NAMES || map_get_name(&names->frames_by_name, name)
               ? profile_frame(names, name, kind, frame)
               : profile_frame(names, OTHER_STACKS, FRAME_OTHER, frame);
}

static struct error *ignore_frame(void *context, const struct frame *frame)
{
    (void)context;
    (void)frame;
    return NULL;
}

struct error *stack_namer_prepare(struct program *program)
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

static bool is_hosts_own(const struct program *program, const struct frame *frame)
{
    const struct module *executable = program->modules->executable;
    struct runtime_description runtime;
    if (frame->is_managed || !frame->function || !executable ||
        frame->module_start != executable->start)
        return false;
    program_describe(program, &runtime);
    return runtime.module != executable && !string_equal(frame->function, "main") &&
           !string_equal(frame->function, "_start");
}

static struct error *add_frame(void *context, const struct frame *frame)
{
    struct collector *collector = context;
    struct program *program = collector->program;
    enum frame_kind kind = !frame->is_managed  ? FRAME_NATIVE
                           : frame->is_library ? FRAME_LIBRARY
                                               : FRAME_MANAGED;
    AUTO_TEXT struct text unnamed = {0};
    const char *name = frame->function;
    if (!name && frame->module_start && program_offers(program, live.name_unnamed))
        name = program->runtime.live.name_unnamed(program->instance, frame->address);
    if (!name)
        text_format(&unnamed, "[%s]", frame->module ? frame->module : "generated code");
    collector->is_reusable &= (!frame->is_interpreted || frame->physical->place) &&
                              (frame->function || frame->module_start);
    if (frame->approximation)
        collector->namer->approximation = frame->approximation;
    uint32_t index;
    TRY(stack_namer_intern(collector->namer, name ? name : text_string(&unnamed), kind, &index));
    return vector_push(&collector->namer->found,
                       index | (is_hosts_own(program, frame) ? HOSTS_OWN : 0));
}

static struct error *remember(struct known_code *known, uint64_t key, const uint32_t *frames,
                              size_t count)
{
    struct known_frames *kept =
        ALLOCATED(arena_allocate(&known->arena, 1, sizeof(*kept) + count * sizeof(*frames)));
    kept->count = count;
    memcpy(kept->frames, frames, count * sizeof(*frames));
    return map_put(&known->by_address, key, kept);
}

static struct error *add_physical_frame(void *context, const struct physical_frame *physical)
{
    struct collector *collector = context;
    struct stack_namer *namer = collector->namer;
    struct program *program = collector->program;
    if (namer->found.count > MOST_FRAMES)
        return error_create(ERROR_REFUSED, "the stack is too deep");
    collector->last.address = 0;
    if (!registers_have(&physical->registers, program->target->arch->frame_pointer))
        collector->last = *physical;

    uint64_t key =
        physical->address * 2 + physical->is_return_address + hash_number(physical->place);
    struct known_code *known =
        modules_at(program->modules, physical->address) ? &namer->in_modules : &namer->generated;
    collector->is_reusable = !physical->parked_callees && !physical->has_mounted;
    const struct known_frames *same =
        collector->is_reusable ? map_get(&known->by_address, key) : NULL;
    for (size_t i = 0; same && i < same->count; i++)
        TRY(vector_push(&namer->found, same->frames[i]));
    if (same)
        return NULL;
    size_t first = namer->found.count;
    TRY(sampled_each_frame(program, physical, add_frame, collector));
    return collector->is_reusable && namer->found.count > first
               ? remember(known, key, namer->found.items + first, namer->found.count - first)
               : NULL;
}

static bool is_managed(const struct stack_namer *namer, uint32_t frame)
{
    return frame_kind_is_managed(namer->names.frames.items[frame & ~HOSTS_OWN]->kind);
}

static struct error *append_name(struct stack_namer *namer, const char *name,
                                 struct call_stack *stack)
{
    uint32_t frame;
    TRY(stack_namer_intern(namer, name, FRAME_OTHER, &frame));
    return vector_push(&stack->frames, frame);
}

// Every managed stack begins with the same native frames that start a thread and the runtime.
static struct error *fold_base(struct stack_namer *namer, struct call_stack *stack)
{
    size_t kept = namer->found.count;
    while (kept > 0 && !is_managed(namer, namer->found.items[kept - 1]) &&
           !(namer->found.items[kept - 1] & HOSTS_OWN))
        kept--;
    bool has_managed = false;
    for (size_t i = kept; i > 0 && !has_managed; i--)
        has_managed = is_managed(namer, namer->found.items[i - 1]);
    if (!has_managed || kept == namer->found.count)
        return NULL;
    namer->found.count = kept;
    return append_name(namer, "[runtime]", stack);
}

static struct error *append_found(struct stack_namer *namer, struct call_stack *stack)
{
    stack->is_broken |= namer->found.count == 0;
    if (stack->is_broken)
        TRY(append_name(namer, "[broken stack]", stack));
    else if (!namer->keeps_base)
        TRY(fold_base(namer, stack));
    while (namer->found.count > 0) {
        uint32_t frame = namer->found.items[--namer->found.count] & ~HOSTS_OWN;
        // Frames that cannot be told apart are one.
        if (stack->frames.count == 0 || *vector_last(&stack->frames) != frame ||
            namer->names.frames.items[frame]->name[0] != '[')
            TRY(vector_push(&stack->frames, frame));
    }
    return NULL;
}

static struct error *collect(struct collector *collector, const struct thread *thread,
                             bool *is_broken)
{
    collector->namer->found.count = 0;
    collector->ending.places = 0;
    struct error *error =
        stack_unwind(collector->program, thread, add_physical_frame, collector, &collector->ending);
    *is_broken = error || is_partial(&collector->ending);
    return error_keep_fatal(error);
}

struct error *stack_namer_unwind(struct stack_namer *namer, struct program *program,
                                 const struct thread *thread, struct call_stack *stack)
{
    struct collector collector = {.namer = namer, .program = program};
    TRY(collect(&collector, thread, &stack->is_broken));
    // No frame within the last one has touched the frame pointer, so that one's is the thread's.
    const struct physical_frame *last = &collector.last;
    struct module *module =
        stack->is_broken && last->address ? modules_at(program->modules, last->address) : NULL;
    struct function_extent function;
    uint64_t pointer;
    const struct instruction_set *set = program->target->arch->instructions;
    if (module && set->find_frame_pointer &&
        !error_consume(module_function_at(module, last->address - 1, &function)) &&
        set->find_frame_pointer(program->target, function.start, &last->registers, &pointer)) {
        struct thread mended = *thread;
        registers_set(&mended.registers, program->target->arch->frame_pointer, pointer);
        TRY(collect(&collector, &mended, &stack->is_broken));
    }
    return append_found(namer, stack);
}

struct error *stack_namer_list(struct stack_namer *namer, struct program *program,
                               frame_lister *list, void *source, struct call_stack *stack)
{
    struct collector collector = {.namer = namer, .program = program};
    namer->found.count = 0;
    struct error *error = list(source, add_frame, &collector);
    stack->is_broken = error != NULL;
    TRY(error_keep_fatal(error));
    return append_found(namer, stack);
}
