// This file samples allocation at the collector's ticks. The collector counts the bytes that it
// hands out, in contexts or as large objects, and calls fire_etw_allocation_event after each
// 100 KiB, whether or not anyone listens. So objects that take the slow path though their context
// has room, as exceptions do, count as any others.

#include "runtimes/dotnet/gc/derive.h"
#include "runtimes/dotnet/gc/idioms.h"

enum {
    CONTEXT_SIZE = 8192,
    LINK_WORDS = 2,
    MOST_SAVED = 10,
    SEARCHED_WORDS = 22,
    MOST_SEARCHED_FUNCTIONS = 400,
    MOST_BEFORE_CALL = 10,
    MOST_COLLECTOR_FRAMES = 12,
};

// The collector compares its count with 100 KiB, and then calls a function with four arguments or
// five. The result is that function, or 0.
static uint64_t find_tick_call(const struct dotnet_gc *gc, const instructions *code, size_t start)
{
    const struct instruction *comparison = &code->items[start];
    if (!string_starts_with(comparison->text, "cmp ") ||
        !string_ends_with(comparison->text, gc_idioms_of(gc)->tick_limit))
        return 0;
    bool has_arguments = false;
    for (size_t i = start + 2; i < min_u64(code->count, start + MOST_BEFORE_CALL); i++) {
        const struct instruction *instruction = &code->items[i];
        if (instruction->is_branch)
            return comparison[1].is_branch && instruction->is_call && has_arguments
                       ? instruction->target
                       : 0;
        has_arguments |= gc_loads_argument(gc, instruction, 3);
    }
    return 0;
}

// The search goes breadth first through what IGCHeap::Alloc calls, so it needs no symbols.
static struct error *find_tick(struct dotnet_gc *gc, uint64_t *tick)
{
    AUTO_VECTOR VECTOR(uint64_t) functions = {0};
    AUTO_MAP struct map seen = {0};
    uint64_t allocate;
    TRY(gc_find_method(gc, GC_ALLOCATE, &allocate));
    TRY(vector_push(&functions, allocate));
    for (size_t next = 0; next < min_u64(functions.count, MOST_SEARCHED_FUNCTIONS); next++) {
        AUTO_VECTOR instructions code = {0};
        TRY(module_disassemble_body(gc->layout.sources.module, functions.items[next], &code));
        for (size_t i = 0; i < code.count; i++) {
            uint64_t callee = code.items[i].is_call ? code.items[i].target : 0;
            *tick = find_tick_call(gc, &code, i);
            if (*tick)
                return NULL;
            if (!callee || map_get(&seen, callee))
                continue;
            TRY(map_put(&seen, callee, gc));
            TRY(vector_push(&functions, callee));
        }
    }
    // .NET 11, for one, makes the call only while an event session listens.
    struct runtime_description runtime;
    program_describe(gc->program, &runtime);
    return error_create(ERROR_UNSUPPORTED,
                        "coredig cannot stop where the collector of %s %s counts its allocations; "
                        "%s`diff` compares two histograms",
                        runtime.title, runtime.version,
                        runtime.debug_file_adds ? ""
                                                : "`profile alloc --live` uses its events, and ");
}

struct error *gc_allocation_probes(void *instance, struct allocation_probes *probes)
{
    probes->count = 1;
    return find_tick(instance, probes->addresses);
}

// The arguments are the bytes since the last tick, the generation, and the object and its size.
// The server collector passes its heap before them.
void gc_read_allocation(void *instance, const struct thread *thread, struct allocation *allocation)
{
    const struct dotnet_gc *gc = instance;
    uint64_t arguments[5];
    for (unsigned i = 0; i < ARRAY_SIZE(arguments); i++)
        arguments[i] = thread->registers.values[target_argument_register(gc->target, i)];
    const uint64_t *own = arguments + gc->is_server;
    *allocation = (struct allocation){.kind = (uint32_t)own[1] ? ALLOCATION_ALONE : ALLOCATION_TICK,
                                      .bytes = own[0],
                                      .address = own[2],
                                      .size = own[3],
                                      .counter = gc->is_server ? arguments[0] : 0,
                                      .fills_buffer = own[3] > CONTEXT_SIZE};
}

static bool is_type_of_size(struct program *program, uint64_t word, uint64_t size,
                            const char **name)
{
    AUTO_ARENA struct arena arena = {0};
    struct heap_type type = {.id = word};
    if (word % GC_ALIGNMENT || !target_find_mapping(program_target(program), word) ||
        error_consume(
            program_runtime(program)->describe_type(program_instance(program), &arena, &type)) ||
        type.is_free)
        return false;
    bool fits =
        type.element_size
            ? size >= type.base_size && (size - type.base_size) % type.element_size < GC_ALIGNMENT
            : align_up(size, GC_ALIGNMENT) == align_up(type.base_size, GC_ALIGNMENT);
    return fits &&
           !error_consume(
               program_runtime(program)->name_type(program_instance(program), &type, name)) &&
           *name;
}

// The collector's functions keep frame pointers, and a stripped program has no other way up.
static struct error *find_allocator_frame(struct dotnet_gc *gc, uint64_t *frame, uint64_t *callee)
{
    if (!gc->allocator.end) {
        AUTO_VECTOR instructions code = {0};
        TRY(gc_disassemble_method(gc, GC_ALLOCATE, &code));
        if (code.count > 0)
            gc->allocator =
                (struct address_range){code.items[0].address, vector_last(&code)->address};
    }
    for (unsigned depth = 0; depth < MOST_COLLECTOR_FRAMES; depth++) {
        uint64_t link[LINK_WORDS];
        TRY(target_read(gc->target, *frame, sizeof(link), link));
        *callee = *frame;
        *frame = link[0];
        uint64_t caller = target_plain_address(gc->target, link[1]);
        if (caller > gc->allocator.start && caller <= gc->allocator.end)
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "the tick was not called from IGCHeap::Alloc");
}

// The collector is not told the type, but its caller has kept it, to write it into the object. So
// it is among the registers that Alloc has saved, or in the caller's frame. Where there are many
// registers, Alloc leaves some for its callee to save.
struct error *gc_describe_allocation(void *instance, const struct thread *thread,
                                     struct allocation *allocation)
{
    struct dotnet_gc *gc = instance;
    uint64_t frame = thread->registers.values[target_register_roles(gc->target)->frame_pointer];
    const struct gc_idioms *idioms = gc_idioms_of(gc);
    uint64_t callee;
    uint64_t words[MOST_SAVED + SEARCHED_WORDS] = {0};
    size_t word_size = sizeof(*words);
    TRY(find_allocator_frame(gc, &frame, &callee));
    uint64_t saved = idioms->saved_below ? frame - idioms->saved_below * word_size
                                         : callee + LINK_WORDS * word_size;
    target_read_some(gc->target, saved, (idioms->saved_below + idioms->saved_above) * word_size,
                     words);
    target_read_some(gc->target, frame + LINK_WORDS * word_size, SEARCHED_WORDS * word_size,
                     words + MOST_SAVED);
    array_each (word, words) {
        if (is_type_of_size(gc->program, *word, allocation->size, &allocation->type))
            break;
    }
    return NULL;
}

struct error *gc_context_allocated(struct dotnet_gc *gc, uint64_t context, uint64_t *bytes)
{
    uint64_t large;
    TRY(layout_read_word(&gc->layout, GC_CONTEXT_SMALL_BYTES, context, bytes));
    TRY(layout_read_word(&gc->layout, GC_CONTEXT_LARGE_BYTES, context, &large));
    *bytes += large;
    return NULL;
}
