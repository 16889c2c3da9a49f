#include "runtimes/hotspot/hangs/synchronizers.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/hangs/future_waits.h"
#include "runtimes/hotspot/vm/threads.h"

#define CONCURRENT "java.util.concurrent."
#define OWNABLE CONCURRENT "locks.AbstractOwnableSynchronizer"
#define READ_WRITE CONCURRENT "locks.ReentrantReadWriteLock$Sync"

// A thread parks on an object of one of these classes, or of a subclass. The first counts.
static const struct {
    const char *class;
    enum lock_kind kind;
} blockers[] = {
    {READ_WRITE, LOCK_READ_WRITE},
    {CONCURRENT "locks.StampedLock", LOCK_READ_WRITE},
    {CONCURRENT "Semaphore$Sync", LOCK_SEMAPHORE},
    {CONCURRENT "CountDownLatch$Sync", LOCK_LATCH},
    {CONCURRENT "Phaser$QNode", LOCK_LATCH},
    {OWNABLE, LOCK_EXCLUSIVE},
    {CONCURRENT "locks.AbstractQueuedSynchronizer$ConditionObject", LOCK_CONDITION},
    {CONCURRENT "locks.AbstractQueuedLongSynchronizer$ConditionObject", LOCK_CONDITION},
    {CONCURRENT "CompletableFuture$Signaller", LOCK_TASK},
    {CONCURRENT "FutureTask", LOCK_TASK},
    {CONCURRENT "ForkJoinTask", LOCK_TASK},
    {CONCURRENT "ForkJoinPool", LOCK_CONDITION},
    {CONCURRENT "LinkedTransferQueue", LOCK_CONDITION},
    {CONCURRENT "SynchronousQueue$Transferer", LOCK_CONDITION},
    {CONCURRENT "Exchanger", LOCK_CONDITION},
};

bool synchronizer_is_ownable(struct heap *heap, const struct heap_object *object)
{
    return !object->type->element_size && object_is_a(heap, object, OWNABLE);
}

// Each reader but the first counts its holds in a ThreadLocal of the lock's.
static struct error *visit_if_reader(struct java_search *search, const struct lock_use *use,
                                     uint64_t local, uint64_t thread)
{
    struct heap *heap = search->heap;
    struct array_contents table;
    TRY(path_array(heap, reference_to(thread), "threadLocals.table", &table));
    for (uint64_t i = 0; i < table.length; i++) {
        uint64_t word;
        TRY(path_bits(heap, array_element(&table, i), "referent", &word));
        if (word != local)
            continue;
        TRY(path_bits(heap, array_element(&table, i), "value.count", &word));
        return word ? java_search_visit_thread(search, *use, thread) : NULL;
    }
    return NULL;
}

static struct error *visit_readers(struct java_search *search, const struct heap_object *lock)
{
    struct lock_use use = {.object = lock->address, .kind = LOCK_READ_WRITE, .part = PART_READS};
    uint64_t state;
    uint64_t first;
    uint64_t local;
    TRY(object_field_bits(search->heap, lock, "state", &state));
    if (!state)
        return NULL;
    TRY(object_field_bits(search->heap, lock, "firstReader", &first));
    TRY(object_field_bits(search->heap, lock, "readHolds", &local));
    if (first)
        TRY(java_search_visit_thread(search, use, first));
    vector_each (locker, &search->lockers) {
        if (locker->object)
            TRY(visit_if_reader(search, &use, local, locker->object));
    }
    vector_each (thread, search->parked)
        TRY(visit_if_reader(search, &use, local, thread->object));
    return NULL;
}

// The holder of a lock that nobody is found to hold may be a reader that has ended.
struct holder_count {
    lock_visitor *visit;
    void *context;
    size_t count;
};

static struct error *count_holder(void *context, const struct lock_use *use)
{
    struct holder_count *holders = context;
    holders->count++;
    return holders->visit(holders->context, use);
}

static struct error *visit_shared_holders(struct java_search *search,
                                          const struct heap_object *lock, bool has_writer)
{
    struct holder_count holders = {search->visit, search->context, has_writer};
    struct java_search counting = *search;
    uint64_t state;
    counting.visit = count_holder;
    counting.context = &holders;
    TRY(visit_readers(&counting, lock));
    TRY(object_field_bits(search->heap, lock, "state", &state));
    struct lock_use unknown = {
        .object = lock->address, .kind = LOCK_READ_WRITE, .part = PART_READS};
    return state && holders.count == 0 ? search->visit(search->context, &unknown) : NULL;
}

struct error *synchronizer_visit_holders(struct java_search *search,
                                         const struct heap_object *synchronizer)
{
    uint64_t owner;
    uint64_t state = 0;
    TRY(object_inherited_field(search->heap, synchronizer, OWNABLE, "exclusiveOwnerThread",
                               &owner));
    bool is_shared = object_is_a(search->heap, synchronizer, READ_WRITE);
    if (is_shared)
        TRY(object_field_bits(search->heap, synchronizer, "state", &state));
    if ((!owner && !state) || map_get(&search->seen, synchronizer->address))
        return NULL;
    TRY(map_put(&search->seen, synchronizer->address, search));
    struct lock_use use = {.object = synchronizer->address,
                           .kind = is_shared ? LOCK_READ_WRITE : LOCK_EXCLUSIVE};
    if (object_is_a(search->heap, synchronizer, CONCURRENT "locks.ReentrantLock$Sync")) {
        use.entries = cell_count(0);
        TRY(object_field_bits(search->heap, synchronizer, "state", &use.entries.bits));
    }
    if (owner)
        TRY(java_search_visit_thread(search, use, owner));
    return is_shared ? visit_shared_holders(search, synchronizer, owner != 0) : NULL;
}

// Until JDK 14 all nodes are of one class, and a shared one points to a node that is in no queue.
static struct error *is_shared_node(struct heap *heap, const struct heap_object *node, bool *is)
{
    const char *type;
    struct value shared;
    uint64_t mode;
    uint64_t marker;
    TRY(heap_type_name(heap, node->type, &type));
    *is = string_ends_with(type, "$SharedNode");
    if (!string_ends_with(type, "$Node"))
        return NULL;
    TRY(object_field_bits(heap, node, "nextWaiter", &mode));
    if (!mode)
        return NULL;
    TRY(program_find_static(heap_program(heap), type, "SHARED", &shared));
    TRY(path_bits(heap, shared, NULL, &marker));
    *is = mode == marker;
    return NULL;
}

// A queue is whole from its tail. A thread that waits to share is noted with the heap, and any
// other with the search. So is the lock itself, to say that it has been read.
static struct error *read_queue(struct java_search *search, const struct heap_object *lock)
{
    struct list_guard guard = {.items = "a lock's waiters"};
    struct heap_object node;
    if (map_get(&search->queued, lock->address))
        return NULL;
    TRY(map_put(&search->queued, lock->address, search));
    TRY(object_follow(search->heap, lock, "tail", &node));
    while (node.type) {
        uint64_t waiter;
        struct heap_object current = node;
        TRY(list_guard_step(&guard, node.address));
        bool is_shared;
        TRY(path_bits(search->heap, reference_to(node.address), "waiter|thread", &waiter));
        TRY(is_shared_node(search->heap, &node, &is_shared));
        if (waiter)
            TRY(map_put(&search->queued, waiter, is_shared ? (void *)search->heap : search));
        TRY(object_follow(search->heap, &current, "prev", &node));
    }
    return NULL;
}

static enum lock_kind kind_of(struct heap *heap, const struct heap_object *blocker)
{
    array_each (known, blockers) {
        if (object_is_a(heap, blocker, known->class))
            return known->kind;
    }
    return LOCK_KIND_COUNT;
}

static struct error *visit_lock_wait(struct java_search *search, struct lock_use use,
                                     const struct heap_object *lock, uint64_t thread)
{
    use.object = lock->address;
    use.kind = kind_of(search->heap, lock);
    if (!synchronizer_is_ownable(search->heap, lock)) {
        TRY(search->visit(search->context, &use));
        return search->visit(search->context,
                             &(struct lock_use){.object = use.object, .kind = use.kind});
    }
    TRY(read_queue(search, lock));
    bool is_shared = map_get(&search->queued, thread) == search->heap;
    // Other classes build gates and latches of their own on the synchronizer of locks.
    if (is_shared && use.kind == LOCK_EXCLUSIVE)
        use.kind = LOCK_LATCH;
    else if (is_shared)
        use.part = PART_WAITS_TO_READ;
    TRY(search->visit(search->context, &use));
    return synchronizer_visit_holders(search, lock);
}

// A signal moves a thread to the queue of the condition's lock, and does not wake it.
static struct error *visit_condition_wait(struct java_search *search, struct lock_use use,
                                          const struct heap_object *condition, uint64_t thread)
{
    struct heap_object lock = {0};
    TRY(error_ignore(object_follow(search->heap, condition, "this$0", &lock), ERROR_NOT_FOUND));
    if (lock.type)
        TRY(read_queue(search, &lock));
    return lock.type && map_get(&search->queued, thread)
               ? visit_lock_wait(search, use, &lock, thread)
               : search->visit(search->context, &use);
}

static struct error *visit_task_wait(struct java_search *search, struct lock_use use,
                                     const struct heap_object *task)
{
    uint64_t runner = 0;
    if (object_is_a(search->heap, task, CONCURRENT "CompletableFuture$Signaller"))
        TRY(future_waits_find(search, task->address, &use.object));
    TRY(search->visit(search->context, &use));
    if (object_is_a(search->heap, task, CONCURRENT "FutureTask"))
        TRY(object_inherited_field(search->heap, task, CONCURRENT "FutureTask", "runner", &runner));
    use.part = PART_HOLDS;
    return runner ? java_search_visit_thread(search, use, runner) : NULL;
}

struct error *synchronizers_visit_wait(struct java_search *search, uint64_t id, uint64_t thread)
{
    struct heap_object object;
    struct lock_use use = {.part = PART_WAITS, .thread = id};
    TRY(heap_read_object(search->heap, thread, &object));
    TRY(java_thread_field(search->heap, &object, "parkBlocker", &use.object));
    if (!use.object)
        return NULL;
    TRY(heap_read_object(search->heap, use.object, &object));
    use.kind = kind_of(search->heap, &object);
    switch (use.kind) {
    case LOCK_EXCLUSIVE:
    case LOCK_READ_WRITE:
        return visit_lock_wait(search, use, &object, thread);
    case LOCK_CONDITION:
        return visit_condition_wait(search, use, &object, thread);
    case LOCK_TASK:
        return visit_task_wait(search, use, &object);
    case LOCK_KIND_COUNT:
        return NULL;
    default:
        return search->visit(search->context, &use);
    }
}
