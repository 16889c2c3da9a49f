#include "core/heap/walk/stack_scan.h"

#include "core/stack/runtime_threads.h"
#include "core/target/thread_block.h"

enum {
    LARGEST_FRAME = 1 << 30,
    LARGEST_SIGNAL_FRAME = 16 << 10, // This has room for all of the processor's registers.
};

struct stack_scan {
    struct heap *heap;
    struct partial *partial;
    VECTOR(struct mapped_frame) frames;
    stack_candidates candidates;
    struct arena names;

    // These describe the frame in hand.
    size_t frame;
    uint64_t code;
    uint64_t callee;
};

static void stack_scan_deinit(struct stack_scan *scan)
{
    vector_deinit(&scan->frames);
    vector_deinit(&scan->candidates);
    arena_deinit(&scan->names);
}

static struct error *consider_address(struct stack_scan *scan, uint64_t word, bool may_be_inside,
                                      uint64_t slot)
{
    if (!heap_region_at(scan->heap, word))
        return NULL;
    struct stack_reference reference = {.object = word,
                                        .frame = scan->frame,
                                        .order = scan->candidates.count,
                                        .slot = slot,
                                        .code = scan->code,
                                        .is_possible = true};
    return vector_push(&scan->candidates, (struct stack_candidate){reference, may_be_inside});
}

// Where references are compressed, a word may also hold two of those.
static struct error *consider_word(struct stack_scan *scan, uint64_t word, uint64_t slot)
{
    struct reference_encoding encoding = scan->heap->map.references;
    TRY(consider_address(scan, reference_resolve_local(encoding, word, scan->callee), true, slot));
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

static uint64_t stack_pointer_of(const struct stack_scan *scan, size_t index)
{
    return scan->frames.items[index].frame.registers.values[scan->heap->program->target->arch->sp];
}

static void enter_frame(struct stack_scan *scan, size_t index)
{
    const struct physical_frame *frame = &scan->frames.items[index].frame;
    scan->frame = index;
    scan->callee = stack_pointer_of(scan, index > 0 ? index - 1 : 0);
    scan->code = frame->address - frame->is_return_address;
}

// A frame that overflowed its stack begins in the guard page, where nothing was ever stored.
static uint64_t skip_guard(const struct target *target, uint64_t start, uint64_t end)
{
    const struct mapping *guard = target_find_mapping(target, start);
    bool is_closed = guard && guard->permissions_known && !(guard->permissions & MAY_READ);
    return is_closed ? min_u64(guard->end, end) : start;
}

// A handler may run on another stack than the code that it interrupted. The frame between them then
// holds only that code's registers, which the next frame has too.
static struct error *scan_frame_words(struct stack_scan *scan, size_t index, uint64_t end)
{
    uint64_t start = stack_pointer_of(scan, index);
    bool is_trampoline = scan->frames.items[index].frame.is_signal_trampoline;
    if (end < start || (is_trampoline && end - start > LARGEST_SIGNAL_FRAME))
        return NULL;
    end = min_u64(end, start + LARGEST_FRAME);
    if (!scan->frames.items[index].frame.is_return_address)
        start = skip_guard(scan->heap->program->target, start, end);
    AUTO_ERROR struct error *error = scan_words(scan, start, end);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error && !is_trampoline)
        partial_add(scan->partial, start, end - start, "a stack cannot be searched for roots: %s",
                    error->message);
    return NULL;
}

static struct error *scan_frame(struct stack_scan *scan, size_t index)
{
    const struct physical_frame *frame = &scan->frames.items[index].frame;
    uint64_t stack_pointer = stack_pointer_of(scan, index);
    enter_frame(scan, index);
    // Dumpers may leave the red zone out.
    if (!frame->is_return_address)
        TRY(error_keep_fatal(scan_words(
            scan, stack_pointer - scan->heap->program->target->arch->red_zone, stack_pointer)));
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        if (registers_have(&frame->registers, number))
            TRY(consider_word(scan, frame->registers.values[number], 0));
    }
    return index + 1 < scan->frames.count
               ? scan_frame_words(scan, index, stack_pointer_of(scan, index + 1))
               : NULL;
}

// Where the frames cannot be followed, the rest of the stack is still searched.
static struct error *scan_beyond_frames(struct stack_scan *scan, const struct thread *thread,
                                        const struct partial *unwinding)
{
    struct address_range stack = thread_find_stack(scan->heap->program->target, thread);
    uint64_t start = scan->frames.count ? stack_pointer_of(scan, scan->frames.count - 1) : 0;
    scan->frame = scan->frames.count;
    scan->code = 0;
    scan->callee = start;
    if (start && start >= stack.start && start < stack.end)
        return scan_frame_words(scan, scan->frames.count - 1, stack.end);
    partial_add(scan->partial, start, 0, "some roots are unknown, since %s", unwinding->cause);
    return NULL;
}

static struct error *keep_frame(void *context, const struct physical_frame *frame)
{
    struct stack_scan *scan = context;
    const struct program *program = scan->heap->program;
    return registers_have(&frame->registers, program->target->arch->sp) ||
                   program_offers(program, threads.listed_frames)
               ? vector_push(&scan->frames, (struct mapped_frame){*frame, false})
               : NULL;
}

static struct error *keep_mapped_root(void *context, const struct frame_root *root)
{
    struct stack_scan *scan = context;
    size_t before = scan->candidates.count;
    if (root->frame >= scan->frames.count)
        return error_create(ERROR_CORRUPT, "a root belongs to no frame");
    enter_frame(scan, root->frame);
    TRY(consider_address(scan, root->address, true, root->slot));
    if (scan->candidates.count == before)
        return NULL;
    struct stack_reference *reference = &vector_last(&scan->candidates)->reference;
    reference->is_possible = false;
    reference->is_pinning = root->is_pinning;
    if (root->method)
        reference->method = ALLOCATED(arena_string(&scan->names, root->method));
    return NULL;
}

// If the maps fail, nothing that they said is kept, and every word is searched.
static struct error *read_maps(struct stack_scan *scan, const struct thread *thread)
{
    struct program *program = scan->heap->program;
    if (!program_offers(program, code.stack_roots))
        return NULL;
    struct error *error = program->runtime.code.stack_roots(
        program->instance, thread, scan->frames.items, scan->frames.count, keep_mapped_root, scan);
    if (!error)
        return NULL;
    scan->candidates.count = 0;
    vector_each (frame, &scan->frames)
        frame->is_covered = false;
    return error_keep_fatal(error);
}

static int compare_places(const void *left, const void *right)
{
    const struct stack_reference *a = &((const struct stack_candidate *)left)->reference;
    const struct stack_reference *b = &((const struct stack_candidate *)right)->reference;
    return a->frame != b->frame ? compare_u64(a->frame, b->frame) : compare_u64(a->order, b->order);
}

static struct error *scan_thread(struct stack_scan *scan, const struct thread *thread)
{
    struct partial unwinding = {0};
    TRY(stack_unwind(scan->heap->program, thread, keep_frame, scan, &unwinding));
    TRY(read_maps(scan, thread));
    for (size_t i = 0; i < scan->frames.count; i++) {
        if (!scan->frames.items[i].is_covered)
            TRY(scan_frame(scan, i));
    }
    if (is_partial(&unwinding))
        TRY(scan_beyond_frames(scan, thread, &unwinding));
    vector_sort(&scan->candidates, compare_places);
    return NULL;
}

struct error *thread_visit_candidates(struct heap *heap, const struct thread *thread,
                                      candidates_visitor *visit, void *context,
                                      struct partial *partial)
{
    CLEANUP(stack_scan_deinit) struct stack_scan scan = {.heap = heap, .partial = partial};
    TRY(scan_thread(&scan, thread));
    return visit(context, thread, &scan.candidates);
}

struct error *stacks_each_candidates(struct heap *heap, candidates_visitor *visit, void *context,
                                     struct partial *partial)
{
    struct program *program = heap->program;
    bool are_matched;
    TRY(runtime_threads_check(program, partial, &are_matched));
    vector_each (thread, &program->target->threads) {
        // Unless all of the runtime's threads are accounted for, any thread may be one of them.
        struct managed_thread managed = {.is_managed = true};
        if (program_offers(program, threads.describe_thread) && are_matched)
            TRY(error_keep_fatal(program->runtime.threads.describe_thread(
                program->instance, thread->own_id, &managed)));
        if (managed.is_managed)
            TRY(thread_visit_candidates(heap, thread, visit, context, partial));
    }
    return NULL;
}
