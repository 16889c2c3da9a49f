#include "core/target/thread_block.h"

#include "core/base/map.h"
#include "core/target/system.h"

enum {
    LARGEST_BLOCK = 2304, // This is the size of glibc's block.
    LARGEST_ID = 1 << 22,
    BLOCK_ALIGNMENT = 8,
    LARGEST_VARIABLES = 128 * 1024, // A thread's variables take no more above its block.
};

// Where the thread pointer points to them, both kinds of block begin with a pointer to themselves.
struct glibc_block {
    uint64_t self;
    uint64_t thread_locals;
    uint64_t self_again;
    uint64_t rest_of_header[85];
    uint64_t links[2];
    uint32_t id;
};

struct musl_block {
    uint64_t self;
    uint64_t thread_locals;
    uint64_t previous;
    uint64_t next;
    uint64_t system_call;
    uint64_t canary;
    uint32_t id;
};

// These two are the kinds of block that end at the thread pointer.
struct lower_glibc_block {
    uint64_t header[24];
    uint64_t next; // The list's links point to each other's `next`.
    uint64_t previous;
    uint32_t id;
};

struct lower_musl_block {
    uint64_t self;
    uint64_t previous;
    uint64_t next;
    uint64_t system_call;
    uint32_t id;
};

struct control_block {
    uint64_t address; // Both are 0 if it was not found.
    uint64_t id;
};

static uint64_t block_of(const struct target *target, const struct thread *thread)
{
    return thread->registers.values[target->arch->thread_pointer];
}

static bool points_to(struct target *target, uint64_t slot, uint64_t expected)
{
    uint64_t word;
    return target_read_some(target, slot, sizeof(word), &word) == sizeof(word) && word == expected;
}

// The result is 0 if the block is missing, or is another C library's.
static uint64_t read_upper_id(struct target *target, uint64_t block)
{
    struct musl_block musl;
    struct glibc_block glibc;
    if (error_consume(target_read(target, block, sizeof(musl), &musl)) || musl.self != block)
        return 0;
    if (points_to(target, musl.next + offsetof(struct musl_block, previous), block))
        return musl.id;
    bool is_glibc = !error_consume(target_read(target, block, sizeof(glibc), &glibc)) &&
                    glibc.self_again == block;
    return is_glibc ? glibc.id : 0;
}

// The result is 0 unless these bytes, which are at `block`, begin one.
static uint64_t read_lower_id(struct target *target, uint64_t block, struct bytes bytes)
{
    struct lower_musl_block musl = {0};
    struct lower_glibc_block glibc = {0};
    memcpy(&musl, bytes.data, min_u64(bytes.size, sizeof(musl)));
    memcpy(&glibc, bytes.data, min_u64(bytes.size, sizeof(glibc)));
    if (musl.self == block &&
        points_to(target, musl.next + offsetof(__typeof__(musl), previous), block))
        return musl.id;
    uint64_t link = block + offsetof(__typeof__(glibc), next);
    return glibc.id - 1 < LARGEST_ID && glibc.next && glibc.previous &&
                   points_to(target, glibc.next + sizeof(link), link) &&
                   points_to(target, glibc.previous, link)
               ? glibc.id
               : 0;
}

// Its size changes with the release, so a block is searched for from its end. createdump records no
// thread pointer, and the search then begins at the end of the stack, for the thread's own id.
static struct control_block find_lower_block(struct target *target, const struct thread *thread)
{
    uint64_t end = block_of(target, thread);
    uint64_t wanted = end ? 0 : thread->id;
    uint64_t size = LARGEST_BLOCK + (end ? 0 : LARGEST_VARIABLES);
    const struct mapping *home =
        target_find_mapping(target, end ? end - 1 : thread->registers.values[target->arch->sp]);
    if (!home)
        return (struct control_block){0};
    end = end ? end : home->end;
    size = min_u64(size, end - target_joined_mappings(target, end - 1).start);
    AUTO_WINDOW struct window window = {0};
    if (error_consume(target_span(target, end - size, size, &window)))
        return (struct control_block){0};
    for (uint64_t back = BLOCK_ALIGNMENT; back <= size; back += BLOCK_ALIGNMENT) {
        uint64_t id =
            read_lower_id(target, end - back, bytes_slice(window.bytes, size - back, back));
        if (id && (!wanted || id == wanted))
            return (struct control_block){end - back, id};
    }
    return (struct control_block){0};
}

static struct control_block find_block(struct target *target, const struct thread *thread)
{
    if (target->arch->kernel->is_block_below)
        return find_lower_block(target, thread);
    return (struct control_block){block_of(target, thread),
                                  read_upper_id(target, block_of(target, thread))};
}

static uint64_t read_own_id(struct target *target, const struct thread *thread)
{
    uint64_t id = block_of(target, thread) ? find_block(target, thread).id : 0;
    return id <= LARGEST_ID ? id : 0;
}

// A thread from a raw clone, or one of the kernel's workers, shares the block of its maker. So one
// thread that agrees with its block shows that the dumper was inside the namespace.
static struct error *find_own_ids(struct target *target)
{
    bool differs = false;
    vector_each (thread, &target->threads) {
        uint64_t id = read_own_id(target, thread);
        if (id == thread->id)
            return NULL;
        differs |= id != 0;
    }
    if (!differs)
        return NULL;
    AUTO_MAP struct map taken = {0};
    vector_each (thread, &target->threads) {
        uint64_t id = read_own_id(target, thread);
        thread->own_id = id && !map_get(&taken, id) ? id : OWN_ID_UNKNOWN;
        if (id)
            TRY(map_put(&taken, id, thread));
    }
    return NULL;
}

// gcore gives a mapping up at the first megabyte that has an unreadable page, and leaves zeros from
// there to its end. The unused part of the stack is not looked through. `bytes_left` bounds the
// search in a damaged dump, whose segments may all share the same bytes.
static struct error *note_zeroed(struct target *target, uint64_t block, uint64_t stack_pointer,
                                 uint64_t *bytes_left)
{
    struct mapping *mapping = vector_find_range(&target->mappings, block);
    if (!mapping || mapping->is_zeros || !target_page_is_zeros(target, block))
        return NULL;
    uint64_t lowest = mapping->start;
    if (stack_pointer < block)
        lowest = max_u64(lowest, stack_pointer - target->arch->red_zone);
    uint64_t start = align_down(block, SMALLEST_PAGE);
    uint64_t end = start + SMALLEST_PAGE;
    while (start > lowest && *bytes_left >= SMALLEST_PAGE &&
           target_page_is_zeros(target, start - 1)) {
        start -= SMALLEST_PAGE;
        *bytes_left -= SMALLEST_PAGE;
    }
    start = max_u64(start, mapping->start);
    if (target_page_is_zeros(target, mapping->end - 1)) {
        end = mapping->end;
        mapping->held = min_u64(mapping->held, start - mapping->start);
    }
    return ranges_append(&target->zeroed, (struct address_range){start, end});
}

static struct error *find_zeroed(struct target *target, uint64_t dump_size)
{
    struct pointers {
        uint64_t block;
        uint64_t stack;
    };
    AUTO_VECTOR VECTOR(struct pointers) all = {0};
    vector_each (thread, &target->threads)
        TRY(vector_push(&all, (struct pointers){block_of(target, thread),
                                                thread->registers.values[target->arch->sp]}));
    vector_sort_by_key(&all);
    uint64_t bytes_left = dump_size;
    vector_each (each, &all)
        TRY(note_zeroed(target, each->block, each->stack, &bytes_left));
    return NULL;
}

struct error *thread_blocks_examine(struct target *target, uint64_t dump_size)
{
    TRY(find_zeroed(target, dump_size));
    return find_own_ids(target);
}

// The memory of a thread's stack ends within so many bytes of its block's start.
static uint64_t reach_of_block(const struct target *target)
{
    return LARGEST_BLOCK + (target->arch->kernel->is_block_below ? LARGEST_VARIABLES : 0);
}

// A block has the start and the size of its stack's memory side by side, at a place that changes
// with the release. The range is empty if there is no such
// pair.
static struct address_range read_stack(struct target *target, uint64_t block)
{
    uint64_t words[LARGEST_BLOCK / sizeof(uint64_t)];
    size_t count = target_read_some(target, block, sizeof(words), words) / sizeof(*words);
    for (size_t i = 0; i + 1 < count; i++) {
        struct address_range stack = {words[i], words[i] + words[i + 1]};
        if (stack.start < block && words[i + 1] < stack.start && stack.end > block &&
            stack.end - block <= reach_of_block(target) + target_page_size(target))
            return stack;
    }
    return (struct address_range){0};
}

struct address_range thread_find_stack(struct target *target, const struct thread *thread)
{
    return system_of(target)->find_stack(target, thread);
}

struct address_range thread_block_find_stack(struct target *target, const struct thread *thread)
{
    uint64_t block = thread->id == target->pid ? 0 : find_block(target, thread).address;
    uint64_t pointer = thread->registers.values[target->arch->sp];
    // The stack pointer may be on an alternate signal stack, but the first thread's block is not on
    // its stack, so nothing better shows where that is.
    if (!block)
        return target_joined_mappings(target, pointer);
    struct address_range stack = read_stack(target, block);
    if (stack.end)
        return stack;
    stack = target_joined_mappings(target, block);
    stack.end =
        min_u64(stack.end, align_up(block + reach_of_block(target), target_page_size(target)));
    return stack;
}

bool thread_lacks_stack(struct target *target, const struct thread *thread)
{
    uint64_t pointer = thread->registers.values[target->arch->sp];
    uint64_t word;
    return vector_find_range(&target->zeroed, block_of(target, thread)) ||
           error_consume(target_read_word(target, pointer, &word)) ||
           target_page_is_zeros(target, pointer);
}
