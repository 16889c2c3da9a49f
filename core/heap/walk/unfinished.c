#include "core/heap/walk/unfinished.h"

#include "core/heap/walk/walk.h"

enum {
    BATCH = 256,
    MOST_FRAME_BYTES = 1 << 16,
    INNERMOST_WORDS = 256,        // An allocator's frames take at most so much of a stack.
    LARGEST_NEW_BUFFER = 1 << 14, // This holds for .NET, which does not list its allocators.
};

static bool has_in_register(const struct thread *thread, uint64_t address)
{
    for (uint64_t left = thread->registers.known; left; left &= left - 1) {
        if (thread->registers.values[__builtin_ctzll(left)] == address)
            return true;
    }
    return false;
}

// This says where a buffer's objects lead, when they are followed from its start.
struct buffer_walk {
    uint64_t stop; // This is the buffer's end, or else the first place that does not parse.
    uint64_t last; // This is the last object before `stop`, or 0 if there is none.

    // Of the objects and a `stop` that does not parse, this is the last that is in one of the
    // thread's registers, or 0.
    uint64_t held;
};

static struct error *walk_buffer(struct heap *heap, const struct allocating_thread *allocating,
                                 struct buffer_walk *walk)
{
    AUTO_WINDOW struct window window = {0};
    struct heap_object objects[BATCH];
    struct scan_lane lane = {
        .next = allocating->buffer.start, .end = allocating->buffer.end, .objects = objects};
    struct error *error = NULL;
    *walk = (struct buffer_walk){0};
    while (!error && lane.next < lane.end) {
        lane.count = 0;
        error = heap_scan_alone(heap, &window, &lane, BATCH);
        for (size_t i = 0; i < lane.count; i++) {
            walk->last = objects[i].address;
            if (has_in_register(allocating->thread, walk->last))
                walk->held = walk->last;
        }
    }
    walk->stop = lane.next;
    if (error && has_in_register(allocating->thread, walk->stop))
        walk->held = walk->stop;
    // Missing memory is not the thread's doing, and the walk reports it.
    if (error && error->code == ERROR_FAULT)
        *walk = (struct buffer_walk){.stop = lane.end};
    return error_keep_fatal(error);
}

// Only a buffer's newest object can be unfinished, and the thread needs its address to write its
// header. Until then, dead objects that lay there may parse in its place, for any distance.
static struct error *examine_buffer(struct heap *heap, const struct allocating_thread *allocating)
{
    struct buffer_walk walk;
    uint64_t end = allocating->buffer.end;
    TRY(walk_buffer(heap, allocating, &walk));
    if (walk.stop == end) {
        uint64_t newest = walk.held ? walk.held : walk.last;
        return newest ? vector_push(&heap->unfinished, (struct address_range){newest, end}) : NULL;
    }
    if (walk.held)
        return vector_push(&heap->map.gaps, (struct address_range){walk.held, end});
    // If the thread took a signal, damage may be why it crashed. Any other thread may have left its
    // registers to a signal handler.
    if (allocating->thread->signal.number)
        return NULL;
    heap->map.state = HEAP_UNSETTLED;
    heap->map.why = "a thread's newest objects do not parse, and it may have been making one";
    return vector_push(&heap->unfinished, allocating->buffer);
}

static struct error *doubt_from(struct heap *heap, uint64_t address)
{
    const struct heap_region *region = heap_region_at(heap, address);
    if (!region || heap_is_unfinished(heap, address))
        return NULL;
    return vector_push(&heap->unfinished, (struct address_range){address, region->end});
}

// The allocator may have taken any amount, and only its registers and its frames say where.
static struct error *examine_allocator(struct heap *heap,
                                       const struct allocating_thread *allocating)
{
    const struct registers *registers = &allocating->thread->registers;
    for (uint64_t left = registers->known; left; left &= left - 1)
        TRY(doubt_from(heap, registers->values[__builtin_ctzll(left)]));
    uint64_t size = min_u64(allocating->frames.end - allocating->frames.start, MOST_FRAME_BYTES);
    for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word;
        if (!error_consume(
                target_read_word(heap->program->target, allocating->frames.start + offset, &word)))
            TRY(doubt_from(heap, word));
    }
    return NULL;
}

struct error *heap_find_unfinished(struct heap *heap)
{
    vector_each (allocating, &heap->map.allocating) {
        const struct heap_region *region = heap_region_at(heap, allocating->buffer.start);
        if (allocating->frames.start < allocating->frames.end)
            TRY(examine_allocator(heap, allocating));
        else if (region && allocating->buffer.end <= region->end)
            TRY(examine_buffer(heap, allocating));
    }
    return NULL;
}

static struct error *keep_if_new(const struct heap *heap, uint64_t word, thread_words *words)
{
    const struct heap_region *region = heap_region_at(heap, word);
    return region && region->takes_allocations ? vector_push(words, word) : NULL;
}

// If a thread took a signal, damage may be why it crashed.
struct error *heap_list_thread_words(const struct heap *heap, thread_words *words)
{
    struct target *target = heap->program->target;
    vector_each (thread, target_threads(target)) {
        if (thread->signal.number)
            continue;
        const struct registers *registers = &thread->registers;
        for (uint64_t left = registers->known; left; left &= left - 1)
            TRY(keep_if_new(heap, registers->values[__builtin_ctzll(left)], words));
        uint64_t stack[INNERMOST_WORDS] = {0};
        target_read_some(target, target_stack_pointer(target, registers), sizeof(stack), stack);
        array_each (word, stack)
            TRY(keep_if_new(heap, *word, words));
    }
    vector_sort_by_key(words);
    return NULL;
}

// A new buffer is taken from a region's end, and dead objects may parse for some way into it.
struct address_range heap_find_taken_space(const struct heap *heap, const thread_words *words,
                                           uint64_t damage)
{
    const struct heap_run *run = vector_find_range(&heap->runs, damage);
    if (!run)
        return (struct address_range){0};
    uint64_t lowest = damage;
    if (run->end == run->region->end)
        lowest = min_u64(damage, run->end - min_u64(run->end - run->start, LARGEST_NEW_BUFFER));
    size_t first =
        vector_count_keys_up_to(words->items, words->count, sizeof(*words->items), lowest - 1);
    return first < words->count && words->items[first] <= damage
               ? (struct address_range){words->items[first], run->end}
               : (struct address_range){0};
}
