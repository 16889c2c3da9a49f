#include "core/heap/stack_roots.h"

#include <inttypes.h>

#include "core/heap/index.h"
#include "core/stack/runtime_threads.h"
#include "core/stack/unwind.h"
#include "core/target/thread_block.h"

enum {
    RED_ZONE = 128, // below the stack pointer, where a function that calls none may keep its locals
    LARGEST_FRAME = 1 << 30,
    LARGEST_SIGNAL_FRAME = 16 << 10, // with all of the processor's registers
};

struct stack_scan {
    struct heap *heap;
    struct partial *partial;
    VECTOR(struct stack_reference) sightings;

    // The last frame that the unwinder gave, whose words end where the next one's begin.
    uint64_t code;
    uint64_t stack_pointer;
    bool is_signal_trampoline;
};

static struct error *consider_address(struct stack_scan *scan, uint64_t word, bool may_be_inside,
                                      uint64_t slot)
{
    if (!heap_region_at(scan->heap, word))
        return NULL;
    struct heap_object object;
    struct partial reported = {0};
    TRY(heap_locate(scan->heap, word, &object, &reported));
    if (!object.type || (!may_be_inside && object.address != word))
        return NULL;
    return vector_push(
        &scan->sightings,
        (struct stack_reference){object.address, scan->sightings.count, slot, scan->code});
}

// Where references are compressed, a word may also hold two of those.
static struct error *consider_word(struct stack_scan *scan, uint64_t word, uint64_t slot)
{
    struct reference_encoding encoding = scan->heap->map.references;
    TRY(consider_address(scan, word, true, slot));
    if (encoding.size == sizeof(word))
        return NULL;
    TRY(consider_address(scan, reference_decode(encoding, (uint32_t)word), false, slot));
    return consider_address(scan, reference_decode(encoding, word >> 32), false, slot);
}

static struct error *scan_words(struct stack_scan *scan, uint64_t start, uint64_t end)
{
    struct program *program = scan->heap->program;
    for (uint64_t slot = align_up(start, sizeof(slot)); slot < end; slot += sizeof(slot)) {
        uint64_t word;
        TRY(progress_check(program->options.progress));
        TRY(target_read_word(program->target, slot, &word));
        TRY(consider_word(scan, word, slot));
    }
    return NULL;
}

// A handler may run on another stack than the code that it interrupted. The frame between them then
// holds only that code's registers, which the next frame has too.
static struct error *finish_frame(struct stack_scan *scan, uint64_t end)
{
    uint64_t start = scan->stack_pointer;
    if (end < start || (scan->is_signal_trampoline && end - start > LARGEST_SIGNAL_FRAME))
        return NULL;
    end = min_u64(end, start + LARGEST_FRAME);
    AUTO_ERROR struct error *error = scan_words(scan, start, end);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error && !scan->is_signal_trampoline)
        partial_add(scan->partial, start, end - start, "a stack cannot be searched for roots: %s",
                    error->message);
    return NULL;
}

static struct error *scan_frame(void *context, const struct physical_frame *frame)
{
    struct stack_scan *scan = context;
    const struct arch *arch = scan->heap->program->target->arch;
    const struct registers *registers = &frame->registers;
    if (!registers_have(registers, arch->sp))
        return NULL;
    uint64_t stack_pointer = registers->values[arch->sp];
    if (scan->stack_pointer)
        TRY(finish_frame(scan, stack_pointer));
    scan->stack_pointer = stack_pointer;
    scan->is_signal_trampoline = frame->is_signal_trampoline;
    scan->code = frame->address - frame->is_return_address;
    // Dumpers may leave the red zone out.
    if (!frame->is_return_address)
        TRY(error_keep_fatal(scan_words(scan, stack_pointer - RED_ZONE, stack_pointer)));
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        if (registers_have(registers, number))
            TRY(consider_word(scan, registers->values[number], 0));
    }
    return NULL;
}

static struct error *scan_thread(struct stack_scan *scan, const struct thread *thread)
{
    struct program *program = scan->heap->program;
    struct partial unwinding = {0};
    TRY(unwind(program, thread, scan_frame, scan, &unwinding));
    if (!is_partial(&unwinding))
        return NULL;
    // Where the frames cannot be followed, the rest of the stack is still searched.
    struct address_range stack = thread_find_stack(program->target, thread);
    scan->code = 0;
    if (scan->stack_pointer >= stack.start && scan->stack_pointer < stack.end)
        return finish_frame(scan, stack.end);
    partial_add(scan->partial, scan->stack_pointer, 0, "some roots are unknown, since %s",
                unwinding.cause);
    return NULL;
}

static int compare_sightings(const void *left, const void *right)
{
    const struct stack_reference *a = left;
    const struct stack_reference *b = right;
    return a->object != b->object ? compare_u64(a->object, b->object)
                                  : compare_u64(b->order, a->order);
}

static struct error *visit_sightings(struct stack_scan *scan, uint64_t thread, root_visitor *visit,
                                     void *context)
{
    vector_sort(&scan->sightings, compare_sightings);
    uint64_t previous = 0;
    vector_each (sighting, &scan->sightings) {
        if (sighting->object == previous)
            continue;
        previous = sighting->object;
        struct place place = {0};
        if (sighting->code)
            TRY(error_keep_fatal(program_place(scan->heap->program, sighting->code, &place)));
        AUTO_TEXT struct text name = {0};
        text_format(&name, "possible root: %s of thread %" PRIu64,
                    sighting->slot ? "stack" : "register", thread);
        if (place.name)
            text_format(&name, " in %s", place.name);
        TRY(text_check(&name));
        struct root root = {.kind = ROOT_STACK,
                            .name = name.data,
                            .slot = sighting->slot,
                            .object = sighting->object,
                            .thread = thread};
        TRY(visit(context, &root));
    }
    return NULL;
}

struct error *stack_each_root(struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial)
{
    struct program *program = heap->program;
    bool are_matched;
    TRY(runtime_threads_check(program, partial, &are_matched));
    vector_each (thread, &program->target->threads) {
        // Unless all of the runtime's threads are accounted for, any thread may be one of them.
        struct managed_thread managed = {.is_managed = true};
        if (program_offers(program, describe_thread) && are_matched)
            TRY(error_keep_fatal(
                program->runtime.describe_thread(program->instance, thread->own_id, &managed)));
        if (!managed.is_managed)
            continue;
        struct stack_scan scan = {.heap = heap, .partial = partial};
        struct error *error = scan_thread(&scan, thread);
        if (!error)
            error = visit_sightings(&scan, thread->id, visit, context);
        vector_deinit(&scan.sightings);
        TRY(error);
    }
    return NULL;
}

static struct error *visit_first_sightings(struct stack_scan *scan, stack_reference_visitor *visit,
                                           void *context)
{
    AUTO_MAP struct map seen = {0};
    vector_each (sighting, &scan->sightings) {
        if (map_get(&seen, sighting->object))
            continue;
        TRY(map_put(&seen, sighting->object, sighting));
        TRY(visit(context, sighting));
    }
    return NULL;
}

struct error *thread_each_reference(struct heap *heap, const struct thread *thread,
                                    stack_reference_visitor *visit, void *context,
                                    struct partial *partial)
{
    struct stack_scan scan = {.heap = heap, .partial = partial};
    struct error *error = scan_thread(&scan, thread);
    if (!error)
        error = visit_first_sightings(&scan, visit, context);
    vector_deinit(&scan.sightings);
    return error;
}
