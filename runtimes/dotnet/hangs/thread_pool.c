// This file reads the thread pool's own counts, and the lengths of its queues.

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/hangs/search.h"
#include "runtimes/dotnet/hangs/tasks.h"

#define SHARED_QUEUE "System.Collections.Concurrent.ConcurrentQueue<System.Object>"
#define DISPATCHER THREADING "ThreadPoolWorkQueue.Dispatch*"
#define OWN_QUEUE THREADING "ThreadPoolWorkQueue+WorkStealingQueue"

// These are the parts of ThreadCounts._data.
enum {
    COUNT_BITS = 16,
    WORKERS_SHIFT = 16,
    GOAL_SHIFT = 32,
};

struct queue_count {
    struct heap *heap;
    uint64_t items;
};

static struct error *each_reference(struct queue_count *count, uint64_t address,
                                    reference_visitor *visit)
{
    struct heap_object object;
    TRY(heap_read_object(count->heap, address, &object));
    return object_read_references(count->heap, &object, visit, count);
}

// A slot that has been emptied is null, and so is not visited.
static struct error *count_item(void *context, struct reference reference)
{
    struct queue_count *count = context;
    count->items += reference.kind == EDGE_STRONG;
    return NULL;
}

static struct error *count_shared_queue(struct queue_count *count, uint64_t queue)
{
    struct list_guard guard = {.items = "a queue's segments"};
    uint64_t segment;
    TRY(library_read(count->heap, queue, QUEUE_HEAD, &segment));
    while (segment) {
        uint64_t slots;
        TRY(list_guard_step(&guard, segment));
        TRY(library_read(count->heap, segment, SEGMENT_SLOTS, &slots));
        TRY(each_reference(count, slots, count_item));
        TRY(library_read(count->heap, segment, SEGMENT_NEXT, &segment));
    }
    return NULL;
}

// The pool has queues of several priorities, and on a large machine an array of further ones.
static struct error *count_queue(void *context, struct reference reference)
{
    struct queue_count *count = context;
    struct heap_object object;
    uint64_t slots;
    TRY(heap_read_object(count->heap, reference.target, &object));
    if (object_type_matches(count->heap, &object, SHARED_QUEUE))
        return count_shared_queue(count, object.address);
    if (object_type_matches(count->heap, &object, SHARED_QUEUE "[]"))
        return each_reference(count, object.address, count_queue);
    if (!object_type_matches(count->heap, &object, OWN_QUEUE))
        return NULL;
    TRY(library_read(count->heap, object.address, OWN_QUEUE_SLOTS, &slots));
    return each_reference(count, slots, count_item);
}

static struct error *count_queued(struct heap *heap, struct cell *queued)
{
    static const char *const statics[][3] = {
        {THREADING "ThreadPool", "s_workQueue", THREADING "ThreadPoolWorkQueue"},
        {OWN_QUEUE "List", "s_queues", OWN_QUEUE "[]"},
        {OWN_QUEUE "List", "_queues", OWN_QUEUE "[]"},
    };
    struct queue_count count = {.heap = heap};
    uint64_t previous = 0;
    for (size_t i = 0; i < ARRAY_SIZE(statics); i++) {
        struct heap_object queues;
        TRY(library_find_static(heap, statics[i][0], statics[i][1], statics[i][2], &queues));
        if (queues.type && queues.address != previous)
            TRY(each_reference(&count, queues.address, count_queue));
        previous = queues.address;
    }
    *queued = cell_count(count.items);
    return NULL;
}

// Native AOT on Windows leaves the workers to the system, which alone knows how many it may start.
static struct error *visit_system_pool(struct heap *heap, pool_visitor *visit, void *context)
{
    struct heap_object queue;
    struct thread_pool pool = {.name = "Windows's thread pool", .busy_in = DISPATCHER};
    TRY(library_find_static(heap, THREADING "ThreadPool", "s_workQueue",
                            THREADING "ThreadPoolWorkQueue", &queue));
    if (!queue.type)
        return NULL;
    TRY(count_queued(heap, &pool.queued));
    return visit(context, &pool);
}

struct error *dotnet_thread_pools(void *instance, struct heap *heap, pool_visitor *visit,
                                  void *context, struct partial *partial)
{
    (void)instance;
    (void)partial;
    struct heap_object object;
    uint64_t counts;
    TRY(library_find_static(heap, THREADING "PortableThreadPool", "ThreadPoolInstance",
                            THREADING "PortableThreadPool", &object));
    if (!object.type)
        return target_system(heap_target(heap)) == SYSTEM_WINDOWS
                   ? visit_system_pool(heap, visit, context)
                   : NULL;
    TRY(library_read(heap, object.address, POOL_COUNTS, &counts));
    struct thread_pool pool = {
        .name = "The thread pool",
        .busy = cell_count(zero_extend(counts, COUNT_BITS)),
        .workers = cell_count(zero_extend(counts >> WORKERS_SHIFT, COUNT_BITS)),
        .goal = cell_count(zero_extend(counts >> GOAL_SHIFT, COUNT_BITS)),
        .least = cell_count(0),
        .most = cell_count(0),
        .busy_in = DISPATCHER,
    };
    TRY(library_read(heap, object.address, POOL_LEAST, &pool.least.bits));
    TRY(library_read(heap, object.address, POOL_MOST, &pool.most.bits));
    TRY(count_queued(heap, &pool.queued));
    return visit(context, &pool);
}
