#include "core/profile/survivors/reported_stacks.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/profile/survivors/tracked_samples.h"
#include "core/stack/frames.h"
#include "core/target/linux/procfs.h"

#define MEMORY_NS (5 * NS_PER_SECOND)
#define SOONEST_REFRESH_NS (100 * NS_PER_MS)

// These are the frames of one address, the outermost first.
struct named_address {
    size_t count;
    uint32_t frames[];
};

static void forget(struct reported_stacks *memory)
{
    map_deinit(&memory->frames);
    map_deinit(&memory->types);
    map_deinit(&memory->threads);
    arena_deinit(&memory->arena);
    memory->began_ns = monotonic_ns();
}

void reported_stacks_deinit(struct reported_stacks *memory)
{
    forget(memory);
    call_stack_deinit(&memory->scratch);
}

static struct error *find_thread(struct reported_stacks *memory, const struct recorder *recorder,
                                 uint64_t own_id, struct sampled_thread **result)
{
    const struct target *target = recorder->program->target;
    if ((*result = map_get(&memory->threads, own_id)))
        return NULL;
    struct sampled_thread *thread = ALLOCATED(arena_new(&memory->arena, struct sampled_thread, 1));
    AUTO_TEXT struct text name = {0};
    thread->own_id = thread->id = own_id;
    if (recorder->request.by_thread || recorder->request.thread_glob) {
        thread->id = running_thread_shown_id(target, own_id);
        TRY(error_keep_fatal(procfs_read(&name, "/proc/%" PRIu64 "/task/%" PRIu64 "/comm",
                                         target->pid, thread->id)));
    }
    snprintf(thread->name, sizeof(thread->name), "%.*s", (int)strcspn(text_string(&name), "\n"),
             text_string(&name));
    *result = thread;
    return map_put(&memory->threads, own_id, thread);
}

struct code {
    struct program *program;
    uint64_t address;
};

static struct error *list_frames(void *source, frame_visitor *visit, void *context)
{
    const struct code *code = source;
    return address_each_frame(code->program, code->address, true, visit, context);
}

static struct error *name_address(struct recorder *recorder, uint64_t address,
                                  struct call_stack *frames)
{
    // The process may have mapped new code since its mappings were read.
    if (!target_find_mapping(recorder->program->target, address))
        TRY(recorder_refresh(recorder, SOONEST_REFRESH_NS));
    frames->frames.count = 0;
    return stack_namer_list(&recorder->namer, recorder->program, list_frames,
                            &(struct code){recorder->program, address}, frames);
}

static struct error *push_address(struct reported_stacks *memory, struct recorder *recorder,
                                  uint64_t address, struct call_stack *stack)
{
    struct named_address *named = map_get(&memory->frames, address);
    if (!named) {
        TRY(name_address(recorder, address, &memory->scratch));
        size_t size = memory->scratch.frames.count * sizeof(uint32_t);
        named = ALLOCATED(arena_allocate(&memory->arena, 1, sizeof(*named) + size));
        named->count = memory->scratch.frames.count;
        memcpy(named->frames, memory->scratch.frames.items, size);
        TRY(map_put(&memory->frames, address, named));
    }
    for (size_t i = 0; i < named->count; i++)
        TRY(vector_push(&stack->frames, named->frames[i]));
    return NULL;
}

static struct error *name_type(struct reported_stacks *memory, struct recorder *recorder,
                               uint64_t id, const char **name)
{
    struct program *program = recorder->program;
    struct heap_type type = {.id = id};
    if ((*name = map_get(&memory->types, id)))
        return NULL;
    struct error *error = program_call(program, "types", describe_type, &memory->arena, &type);
    if (!error)
        error = program_call(program, "types", name_type, &type, name);
    *name = error || !*name ? UNKNOWN_TYPE_FRAME : arena_string(&memory->arena, *name);
    TRY(error_keep_fatal(error));
    return map_put(&memory->types, id, (void *)ALLOCATED(*name));
}

struct error *reported_stacks_name(struct reported_stacks *memory, struct recorder *recorder,
                                   const struct reported_allocation *allocation,
                                   struct call_stack *stack)
{
    struct sampled_thread *thread;
    const char *type;
    if (monotonic_ns() - memory->began_ns > MEMORY_NS)
        forget(memory);
    TRY(find_thread(memory, recorder, allocation->thread, &thread));
    TRY(recorder_begin_stack(recorder, thread, stack));
    if (!thread->is_wanted)
        return NULL;
    stack->is_broken = allocation->is_cut_short;
    recorder_tally(recorder)->samples++;
    recorder_tally(recorder)->broken += stack->is_broken;
    // The runtime's own code allocates too, and has no frames in its reports.
    if (stack->is_broken || allocation->stack.size == 0)
        TRY(recorder_push(recorder, stack, stack->is_broken ? "[broken stack]" : "[runtime]",
                          FRAME_OTHER));
    for (size_t end = allocation->stack.size; end >= sizeof(uint64_t); end -= sizeof(uint64_t))
        TRY(push_address(memory, recorder,
                         load_u64(allocation->stack.data + end - sizeof(uint64_t)), stack));
    TRY(name_type(memory, recorder, allocation->type, &type));
    return recorder_push(recorder, stack, type, FRAME_TYPE);
}
