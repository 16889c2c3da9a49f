#include "runtimes/hotspot/hangs/monitors.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/concurrent/z_references.h"
#include "runtimes/hotspot/concurrent/z_stacks.h"
#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/virtual/description.h"
#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    // An owner up to this says that there is none, or that the object is on a lock stack.
    LAST_NON_OWNER = 2,

    FIRST_WITH_OWNER_IDS = 24,
    MOST_PER_BLOCK = 1 << 10,
};

static struct error *visit_holder(struct java_search *search, uint64_t object, uint64_t thread)
{
    object = jvm_resolve(search->jvm, object);
    struct lock_use use = {.object = object, .kind = LOCK_MONITOR, .thread = thread};
    return object ? search->visit(search->context, &use) : NULL;
}

// An id that no platform thread has at present is that of a virtual thread that is not mounted.
static uint64_t find_owner(const struct java_search *search, uint64_t owner)
{
    vector_each (locker, &search->lockers) {
        if (owner == locker->owner_id ||
            (owner >= locker->stack.start && owner < locker->stack.end))
            return locker->id;
    }
    return search->jvm->version >= FIRST_WITH_OWNER_IDS ? owner | VIRTUAL_THREAD : 0;
}

struct error *monitors_visit_mark(struct java_search *search, uint64_t object, uint64_t mark)
{
    vector_each (locker, &search->lockers) {
        if (mark >= locker->stack.start && mark < locker->stack.end)
            return visit_holder(search, object, locker->id);
    }
    return NULL;
}

static struct error *visit_owner(struct java_search *search, uint64_t monitor)
{
    uint64_t owner;
    uint64_t object;
    TRY(layout_read_word(&search->jvm->layout, JVM_MONITOR_OWNER, monitor, &owner));
    TRY(jvm_read_handle(search->jvm, JVM_MONITOR_OBJECT, monitor, &object));
    return owner > LAST_NON_OWNER && owner != UINT64_MAX
               ? visit_holder(search, object, find_owner(search, owner))
               : NULL;
}

// The first monitor of a block only links the next block. One that is free has no object.
static struct error *visit_blocks(struct java_search *search)
{
    struct layout *layout = &search->jvm->layout;
    struct list_guard guard = {.items = "monitors"};
    uint64_t block;
    uint64_t size;
    uint64_t count;
    TRY(layout_get(layout, JVM_MONITOR_SIZE, &size));
    TRY(layout_get(layout, JVM_MONITORS_PER_BLOCK, &count));
    TRY(layout_read_word(layout, JVM_MONITORS, 0, &block));
    while (block) {
        TRY(list_guard_step(&guard, block));
        TRY(program_check_interrupt(search->jvm->program));
        for (uint64_t i = 1; i < min_u64(count, MOST_PER_BLOCK); i++)
            TRY(visit_owner(search, block + i * size));
        TRY(layout_read_word(layout, JVM_MONITOR_NEXT, block, &block));
    }
    return NULL;
}

struct error *monitors_visit_owners(struct java_search *search)
{
    struct hotspot *jvm = search->jvm;
    uint64_t monitor;
    if (jvm->traits.has_monitor_blocks)
        return visit_blocks(search);
    TRY(layout_get(&jvm->layout, JVM_MONITORS, &monitor));
    TRY(layout_read_word(&jvm->layout, JVM_MONITORS_FIRST, monitor, &monitor));
    struct list_guard guard = {.items = "monitors"};
    while (monitor) {
        TRY(list_guard_step(&guard, monitor));
        TRY(program_check_interrupt(jvm->program));
        TRY(visit_owner(search, monitor));
        TRY(layout_read_word(&jvm->layout, JVM_MONITOR_NEXT, monitor, &monitor));
    }
    return NULL;
}

// Thread.join waits at the monitor of the thread that is to end.
static struct error *visit_waiter(struct java_search *search, uint64_t thread, uint64_t monitor,
                                  bool is_entering)
{
    struct lock_use use = {.kind = LOCK_MONITOR, .part = PART_WAITS, .thread = thread};
    struct heap_object object;
    uint64_t joined = 0;
    TRY(jvm_read_handle(search->jvm, JVM_MONITOR_OBJECT, monitor, &use.object));
    if (!use.object)
        return NULL;
    if (is_entering) {
        TRY(search->visit(search->context, &use));
        return visit_owner(search, monitor);
    }
    TRY(heap_read_object(search->heap, use.object, &object));
    if (object_is_a(search->heap, &object, "java.lang.Thread"))
        TRY(java_thread_lock_id(search->jvm, search->heap, &object, &joined));
    // A subclass of Thread may wait at its own monitor, for reasons of its own.
    use.kind = joined && joined != thread ? LOCK_THREAD : LOCK_CONDITION;
    TRY(search->visit(search->context, &use));
    use.part = PART_HOLDS;
    use.thread = joined;
    return use.kind == LOCK_THREAD ? search->visit(search->context, &use) : NULL;
}

// A thread that has been notified is still in `wait` until it has the monitor again, but its state
// says that it is blocked.
struct error *monitors_visit_wait(struct java_search *search, const struct locker *locker)
{
    struct layout *layout = &search->jvm->layout;
    struct managed_thread described = {0};
    uint64_t monitor;
    TRY(layout_read_word(layout, JVM_THREAD_PENDING_MONITOR, locker->record.address, &monitor));
    if (monitor)
        return visit_waiter(search, locker->id, monitor, true);
    TRY(layout_read_word(layout, JVM_THREAD_WAITING_MONITOR, locker->record.address, &monitor));
    if (!monitor)
        return NULL;
    TRY(java_thread_describe(search->jvm, locker->record.id, &described));
    return visit_waiter(search, locker->id, monitor,
                        described.state && string_equal(described.state, "BLOCKED"));
}

struct error *monitors_visit_parked(struct java_search *search, const struct virtual_thread *thread)
{
    struct hotspot *jvm = search->jvm;
    uint64_t offset;
    uint64_t word;
    if (jvm->version < FIRST_WITH_OWNER_IDS || string_equal(thread->state, "RUNNABLE"))
        return NULL;
    TRY(layout_read(&jvm->layout, JVM_VIRTUAL_WAITER_OFFSET, 0, sizeof(int32_t), &offset));
    TRY(target_read_word(jvm->target, thread->object + offset, &word));
    if (!word)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_WAITER_MONITOR, word, &word));
    return visit_waiter(search, thread->id | VIRTUAL_THREAD, word,
                        string_equal(thread->state, "BLOCKED"));
}

// A lock stack's top is an offset from the start of its thread.
static struct error *visit_lock_stack(struct java_search *search, const struct locker *locker)
{
    struct layout *layout = &search->jvm->layout;
    uint64_t thread = locker->record.address;
    uint64_t stack;
    uint64_t first;
    uint64_t capacity;
    uint64_t top;
    if (error_consume(layout_get(layout, JVM_THREAD_LOCK_STACK, &stack)))
        return NULL;
    TRY(layout_get(layout, JVM_LOCK_STACK_FIRST, &first));
    TRY(layout_get(layout, JVM_LOCK_STACK_CAPACITY, &capacity));
    TRY(layout_read(layout, JVM_LOCK_STACK_TOP, thread + stack, sizeof(uint32_t), &top));
    top = min_u64(top, stack + first + capacity * sizeof(first));
    for (uint64_t offset = stack + first; offset < top; offset += sizeof(first)) {
        uint64_t object;
        TRY(target_read_word(search->jvm->target, thread + offset, &object));
        TRY(visit_holder(search, thread_resolve(search->jvm, thread, object), locker->id));
    }
    return NULL;
}

// A virtual thread that leaves its carrier puts its lock stack at the start of its top chunk.
static struct error *visit_parked_stack(struct java_search *search,
                                        const struct virtual_thread *thread)
{
    struct hotspot *jvm = search->jvm;
    AUTO_WINDOW struct window window = {0};
    struct chunk chunk;
    uint64_t capacity;
    uint64_t count;
    bool is_compressed;
    TRY(virtual_thread_top_chunk(jvm, thread->object, &window, &chunk));
    if (!chunk.address)
        return NULL;
    TRY(layout_read(&jvm->layout, JVM_CHUNK_LOCKS_OFFSET, 0, sizeof(int32_t), &count));
    TRY(target_read_unsigned(jvm->target, chunk.address + count, 1, &count));
    TRY(layout_get(&jvm->layout, JVM_LOCK_STACK_CAPACITY, &capacity));
    for (uint64_t i = 0; i < min_u64(count, capacity); i++) {
        uint64_t object;
        TRY(chunk_is_compressed(jvm, &chunk, &is_compressed));
        TRY(target_read_word(jvm->target, chunk.start + i * sizeof(object), &object));
        if (is_compressed)
            object = reference_decode(jvm->format.references, (uint32_t)object);
        TRY(visit_holder(search, z_add_colour(jvm, object, chunk.colour),
                         thread->id | VIRTUAL_THREAD));
    }
    return NULL;
}

struct error *monitors_visit_lock_stacks(struct java_search *search)
{
    vector_each (locker, &search->lockers)
        TRY(partial_go_on_without(search->partial, "monitors", visit_lock_stack(search, locker)));
    for (size_t i = 0; search->jvm->version >= FIRST_WITH_OWNER_IDS && i < search->parked->count;
         i++)
        TRY(partial_go_on_without(search->partial, "monitors of virtual threads",
                                  visit_parked_stack(search, &search->parked->items[i])));
    return NULL;
}
