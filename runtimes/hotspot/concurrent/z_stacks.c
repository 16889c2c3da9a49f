#include "runtimes/hotspot/concurrent/z_stacks.h"

#include "runtimes/hotspot/concurrent/z_references.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    MOST_OLDER = 3,
    LARGEST_THREAD = 4096,
    LARGEST_WATERMARK = 512,
};

// The frames up to the one whose stack pointer is `until` have this colour, or all if that is 0.
struct stretch {
    uint64_t colour;
    uint64_t until;
};

// This is how a watermark remembers the repairs that were never finished, the oldest first.
struct older_stretches {
    struct stretch items[MOST_OLDER];
    uint32_t newest;
};

struct stack {
    uint64_t pointer;
    struct stretch latest; // The thread's handles have this colour too.
    struct older_stretches older;
};

struct z_stacks {
    VECTOR(struct stack) all; // The stacks are in address order.
    struct map by_thread;
    struct arena arena;
};

void z_stacks_forget(struct zgc *z)
{
    if (!z->stacks)
        return;
    vector_deinit(&z->stacks->all);
    map_deinit(&z->stacks->by_thread);
    arena_deinit(&z->stacks->arena);
    free(TAKE(z->stacks));
}

// A state is a colour, and below it a bit that says that all frames have that.
static struct error *read_state(struct hotspot *jvm, uint64_t thread, uint64_t watermark,
                                uint64_t *state)
{
    uint64_t owner;
    TRY(layout_read_word(&jvm->layout, JVM_WATERMARK_THREAD, watermark, &owner));
    TRY(layout_read(&jvm->layout, JVM_WATERMARK_STATE, watermark, sizeof(uint32_t), state));
    return owner == thread && z_is_colour(jvm, *state >> 1)
               ? NULL
               : concurrent_unknown_way(jvm, "record of a stack");
}

static struct error *find_watermark(struct hotspot *jvm, uint64_t thread, uint64_t *watermark)
{
    uint64_t offset;
    if (!error_consume(layout_get(&jvm->layout, JVM_THREAD_WATERMARK, &offset)))
        return target_read_word(jvm->target, thread + offset, watermark);
    for (offset = 0; offset < LARGEST_THREAD; offset += sizeof(*watermark)) {
        uint64_t state;
        TRY(target_read_word(jvm->target, thread + offset, watermark));
        if (*watermark && !error_consume(read_state(jvm, thread, *watermark, &state))) {
            layout_set(&jvm->layout, JVM_THREAD_WATERMARK, offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return concurrent_unknown_way(jvm, "record of a stack");
}

// The oldest stretch covers the whole stack.
static bool read_older_at(struct hotspot *jvm, uint64_t address, struct older_stretches *older)
{
    return !error_consume(target_read(jvm->target, address, sizeof(*older), older)) &&
           older->newest < MOST_OLDER && z_is_colour(jvm, older->items[0].colour) &&
           older->items[0].until == 0 && z_is_colour(jvm, older->items[older->newest].colour);
}

static struct error *read_older(struct hotspot *jvm, uint64_t watermark,
                                struct older_stretches *older)
{
    uint64_t offset;
    if (!error_consume(layout_get(&jvm->layout, JVM_WATERMARK_OLDER, &offset)))
        return read_older_at(jvm, watermark + offset, older)
                   ? NULL
                   : concurrent_unknown_way(jvm, "record of a stack");
    for (offset = 0; offset < LARGEST_WATERMARK; offset += sizeof(uint64_t)) {
        if (read_older_at(jvm, watermark + offset, older)) {
            layout_set(&jvm->layout, JVM_WATERMARK_OLDER, offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return concurrent_unknown_way(jvm, "record of a stack");
}

static struct error *read_stack(struct hotspot *jvm, uint64_t thread, struct stack *stack)
{
    uint64_t watermark;
    uint64_t state;
    uint64_t iterator;
    TRY(find_watermark(jvm, thread, &watermark));
    // A thread that is being added has no frames yet.
    if (!watermark)
        return NULL;
    TRY(read_state(jvm, thread, watermark, &state));
    stack->latest.colour = state >> 1;
    if (state & 1)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_WATERMARK_ITERATOR, watermark, &iterator));
    TRY(layout_read_word(&jvm->layout, JVM_WATERMARK_LAST_REPAIRED, iterator,
                         &stack->latest.until));
    return read_older(jvm, watermark, &stack->older);
}

static struct error *read_stacks(struct hotspot *jvm, struct z_stacks *stacks)
{
    AUTO_VECTOR thread_records records = {0};
    AUTO_MAP struct map by_id = {0};
    TRY(java_threads_list(jvm, &records));
    vector_each (record, &records) {
        struct stack *stack = ALLOCATED(arena_new(&stacks->arena, struct stack, 1));
        TRY(read_stack(jvm, record->address, stack));
        TRY(map_put(&stacks->by_thread, record->address, stack));
        TRY(map_put(&by_id, record->id, stack));
    }
    vector_each (thread, target_threads(jvm->target)) {
        const struct stack *known = map_get(&by_id, thread->own_id);
        TRY(vector_push(&stacks->all, known ? *known : (struct stack){0}));
        vector_last(&stacks->all)->pointer = target_stack_pointer(jvm->target, &thread->registers);
    }
    vector_sort_by_key(&stacks->all);
    return NULL;
}

struct error *z_stacks_load(struct zgc *z)
{
    if (z->stacks || !z->has_generations)
        return NULL;
    z->stacks = ALLOCATED(calloc(1, sizeof(*z->stacks)));
    struct error *error = read_stacks(z->collector.jvm, z->stacks);
    if (error)
        z_stacks_forget(z);
    return error;
}

// A frame lies in a stretch if its callee lies below the last frame of that.
static uint64_t frame_colour(const struct stack *stack, uint64_t callee)
{
    const struct stretch *stretch = &stack->latest;
    for (size_t i = stack->older.newest + 1; i-- > 0 && stretch->until && callee >= stretch->until;)
        stretch = &stack->older.items[i];
    return stretch->colour;
}

// Where the watermarks cannot be read, a trace fails before it comes here, and says why.
uint64_t z_resolve_local(const struct reference_resolver *resolver, uint64_t word, uint64_t callee)
{
    struct zgc *z = (struct zgc *)resolver;
    if (word - z->base > z->offset_mask || error_consume(z_stacks_load(z)))
        return z_resolve(resolver, word);
    const struct stack *stack = vector_floor(&z->stacks->all, callee);
    return z_resolve(resolver,
                     z_add_colour(z->collector.jvm, word, stack ? frame_colour(stack, callee) : 0));
}

uint64_t thread_resolve(struct hotspot *jvm, uint64_t thread, uint64_t word)
{
    struct zgc *z = (struct zgc *)jvm->concurrent;
    const struct stack *stack = jvm_has_plain_frames(jvm) && !error_consume(z_stacks_load(z))
                                    ? map_get(&z->stacks->by_thread, thread)
                                    : NULL;
    return jvm_resolve(jvm, z_add_colour(jvm, word, stack ? stack->latest.colour : 0));
}
