#include "runtimes/hotspot/locks.h"

#include "core/heap/object.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/classes.h"
#include "runtimes/hotspot/threads.h"

#define OWNABLE "java.util.concurrent.locks.AbstractOwnableSynchronizer"

enum {
    LOCK_STACK_SIZE = 8,
    LOCK_BITS = 3,      // of a mark word; clear if it is locked without a monitor
    LAST_NON_OWNER = 2, // lower owners say that there is none, or that it is on a lock stack
};

// The ways in which a lock may name a thread.
struct locker {
    struct thread_record thread;
    uint64_t object;
    uint64_t owner_id; // from JDK 24 on
    struct address_range stack;
};

struct lock_search {
    struct hotspot *jvm;
    struct heap *heap;
    lock_visitor *visit;
    void *context;
    VECTOR(struct locker) lockers;
    struct map verdicts; // by type: the search itself if it can be owned, and else the heap
};

static struct error *visit_monitor_use(struct lock_search *search, uint64_t object, uint64_t thread,
                                       bool is_waiter)
{
    struct lock_use use = {object, "monitor", is_waiter, thread, {0}};
    return object ? search->visit(search->context, &use) : NULL;
}

static struct error *list_lockers(struct lock_search *search)
{
    struct layout *layout = &search->jvm->layout;
    AUTO_VECTOR thread_records threads = {0};
    TRY(java_threads_list(search->jvm, &threads));
    vector_each (thread, &threads) {
        struct locker locker = {.thread = *thread};
        uint64_t size;
        TRY(read_handle(search->jvm, JVM_THREAD_OBJECT, thread->address, &locker.object));
        TRY(layout_read_word(layout, JVM_THREAD_STACK_BASE, thread->address, &locker.stack.end));
        TRY(layout_read_word(layout, JVM_THREAD_STACK_SIZE, thread->address, &size));
        locker.stack.start = locker.stack.end - size;
        if (failed(
                layout_read_word(layout, JVM_THREAD_OWNER_ID, thread->address, &locker.owner_id)))
            locker.owner_id = thread->address;
        TRY(vector_push(&search->lockers, locker));
    }
    return NULL;
}

// 0 if it is no thread's.
static uint64_t find_thread(const struct lock_search *search, uint64_t owner)
{
    vector_each (locker, &search->lockers) {
        if (owner == locker->owner_id || owner == locker->object ||
            (owner >= locker->stack.start && owner < locker->stack.end))
            return locker->thread.id;
    }
    return 0;
}

static struct error *visit_monitors(struct lock_search *search)
{
    struct hotspot *jvm = search->jvm;
    uint64_t monitor;
    TRY(layout_get(&jvm->layout, JVM_MONITORS, &monitor));
    TRY(layout_read_word(&jvm->layout, JVM_MONITORS_FIRST, monitor, &monitor));
    struct list_guard guard = {.items = "monitors"};
    while (monitor) {
        uint64_t owner;
        uint64_t object;
        TRY(list_guard_step(&guard, monitor));
        TRY(progress_check(jvm->program->options.progress));
        TRY(layout_read_word(&jvm->layout, JVM_MONITOR_OWNER, monitor, &owner));
        TRY(read_handle(jvm, JVM_MONITOR_OBJECT, monitor, &object));
        if (owner > LAST_NON_OWNER && owner != UINT64_MAX)
            TRY(visit_monitor_use(search, object, find_thread(search, owner), false));
        TRY(layout_read_word(&jvm->layout, JVM_MONITOR_NEXT, monitor, &monitor));
    }
    return NULL;
}

// Its top is an offset from the start of its thread.
static struct error *visit_lock_stack(struct lock_search *search,
                                      const struct thread_record *thread)
{
    struct layout *layout = &search->jvm->layout;
    uint64_t stack;
    uint64_t first;
    uint64_t top;
    if (failed(layout_get(layout, JVM_THREAD_LOCK_STACK, &stack)))
        return NULL;
    TRY(layout_get(layout, JVM_LOCK_STACK_FIRST, &first));
    TRY(layout_read(layout, JVM_LOCK_STACK_TOP, thread->address + stack, sizeof(uint32_t), &top));
    top = min_u64(top, stack + first + LOCK_STACK_SIZE * sizeof(first));
    for (uint64_t offset = stack + first; offset < top; offset += sizeof(first)) {
        uint64_t object;
        TRY(target_read_word(search->jvm->target, thread->address + offset, &object));
        TRY(visit_monitor_use(search, object, thread->id, false));
    }
    return NULL;
}

// The owner stays 0 unless the object is a synchronizer that has one.
static struct error *read_owner(struct lock_search *search, const struct heap_object *object,
                                uint64_t *owner)
{
    void *verdict = map_get(&search->verdicts, object->type->id);
    *owner = 0;
    if (verdict == search->heap)
        return NULL;
    bool is_ownable = !object->type->element_size &&
                      !failed(object_inherited_field(search->heap, object, OWNABLE,
                                                     "exclusiveOwnerThread", owner));
    return verdict ? NULL
                   : map_put(&search->verdicts, object->type->id,
                             is_ownable ? (void *)search : search->heap);
}

// A thread also parks on conditions and latches, which no one holds.
static struct error *visit_waits(struct lock_search *search, const struct locker *locker)
{
    struct heap_object object;
    uint64_t address;
    uint64_t owner;
    const char *type;
    TRY(layout_read_word(&search->jvm->layout, JVM_THREAD_PENDING_MONITOR, locker->thread.address,
                         &address));
    if (address)
        TRY(read_handle(search->jvm, JVM_MONITOR_OBJECT, address, &address));
    TRY(visit_monitor_use(search, address, locker->thread.id, true));
    if (!locker->object)
        return NULL;
    TRY(heap_read_object(search->heap, locker->object, &object));
    TRY(object_inherited_field(search->heap, &object, "java.lang.Thread", "parkBlocker", &address));
    if (!address)
        return NULL;
    TRY(heap_read_object(search->heap, address, &object));
    TRY(heap_type_name(search->heap, object.type, &type));
    TRY(read_owner(search, &object, &owner));
    struct lock_use use = {address, "lock", true, locker->thread.id, {0}};
    return owner || glob_match("java.util.concurrent.locks.*Lock*", type)
               ? search->visit(search->context, &use)
               : NULL;
}

// Before lock stacks, a locked object's mark word pointed into its holder's stack.
static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct lock_search *search = context;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        const uint8_t *header = window_at(batch->window, object->address, sizeof(uint64_t));
        uint64_t mark = header ? load_u64(header) : LOCK_BITS;
        uint64_t thread = mark && !(mark & LOCK_BITS) ? find_thread(search, mark) : 0;
        uint64_t owner;
        if (thread)
            TRY(visit_monitor_use(search, object->address, thread, false));
        TRY(read_owner(search, object, &owner));
        if (owner)
            TRY(search->visit(
                search->context,
                &(struct lock_use){
                    object->address, "lock", false, find_thread(search, owner), {0}}));
    }
    return NULL;
}

static struct error *search_all(struct lock_search *search, struct partial *partial)
{
    TRY(list_lockers(search));
    TRY(partial_go_on_without(partial, "monitors", visit_monitors(search)));
    vector_each (locker, &search->lockers) {
        TRY(partial_go_on_without(partial, "monitors", visit_lock_stack(search, &locker->thread)));
        TRY(partial_go_on_without(partial, "waiters", visit_waits(search, locker)));
    }
    struct heap_walk walk = {
        .label = "finding locks", .visit = search_batch, .context = search, .in_order = true};
    return heap_walk(search->heap, &walk, partial);
}

struct error *java_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                         struct partial *partial)
{
    struct lock_search search = {instance, heap, visit, context, .verdicts = {0}};
    struct error *error = search_all(&search, partial);
    vector_deinit(&search.lockers);
    map_deinit(&search.verdicts);
    return error;
}
