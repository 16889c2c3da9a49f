// The thread pool's own counts, the lengths of its queues, and what its workers are doing.

#include "core/heap/object.h"
#include "core/stack/frames.h"
#include "runtimes/common/follow.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/tasks.h"

#define THREADING "System.Threading."

// ThreadCounts._data.
struct thread_counts {
    uint16_t busy;
    uint16_t workers;
    uint16_t goal;
};

// A slot that has been emptied is null.
static struct error *count_queue(struct heap *heap, const struct heap_object *queue,
                                 uint64_t *count)
{
    struct heap_object segment;
    TRY(object_follow(heap, queue, "_head", &segment));
    struct list_guard guard = {.items = "a queue's segments"};
    while (segment.type) {
        struct array_contents array;
        TRY(list_guard_step(&guard, segment.address));
        TRY(follow_to_array(heap, &segment, "_slots", &array));
        for (uint64_t i = 0; i < array.length; i++) {
            uint64_t item;
            TRY(target_read_word(heap->program->target, array.address + i * array.stride, &item));
            *count += item != 0;
        }
        struct heap_object current = segment;
        TRY(object_follow(heap, &current, "_nextSegment", &segment));
    }
    return NULL;
}

static struct error *count_own_queue(struct heap *heap, const struct heap_object *queue,
                                     uint64_t *count)
{
    uint64_t head;
    uint64_t tail;
    TRY(object_field_bits(heap, queue, "m_headIndex", &head));
    TRY(object_field_bits(heap, queue, "m_tailIndex", &tail));
    *count += max_u64(tail, head) - head;
    return NULL;
}

typedef struct error *queue_counter(struct heap *heap, const struct heap_object *queue,
                                    uint64_t *count);

static struct error *count_each(struct heap *heap, const struct heap_object *queues,
                                queue_counter *counter, uint64_t *count)
{
    struct array_contents array;
    TRY(object_array(heap, queues, &array));
    for (uint64_t i = 0; i < array.length; i++) {
        uint64_t address;
        struct heap_object queue;
        TRY(target_read_word(heap->program->target, array.address + i * array.stride, &address));
        TRY(heap_read_object(heap, address, &queue));
        TRY(counter(heap, &queue, count));
    }
    return NULL;
}

static struct error *count_queued(struct heap *heap, uint64_t *count)
{
    static const char *const shared[] = {"workItems", "highPriorityWorkItems",
                                         "lowPriorityWorkItems"};
    static const char *const lists[] = {"s_queues", "_queues"};
    struct heap_object work;
    struct heap_object queue;
    TRY(follow_static(heap, THREADING "ThreadPool", "s_workQueue", &work));
    if (!work.type)
        return NULL;
    array_each (name, shared) {
        queue.type = NULL;
        struct error *error = object_follow(heap, &work, *name, &queue);
        TRY(name == shared ? error : error_ignore(error, ERROR_NOT_FOUND));
        if (queue.type)
            TRY(count_queue(heap, &queue, count));
    }
    TRY(object_follow(heap, &work, "_assignableWorkItemQueues", &queue));
    TRY(count_each(heap, &queue, count_queue, count));
    array_each (name, lists) {
        TRY(follow_static(heap, THREADING "ThreadPoolWorkQueue+WorkStealingQueueList", *name,
                          &queue));
        TRY(count_each(heap, &queue, count_own_queue, count));
    }
    return NULL;
}

struct worker_search {
    bool has_passed_top;
    bool is_blocked;
};

static struct error *consider_frame(void *context, const struct frame *frame)
{
    struct worker_search *search = context;
    if (!search->has_passed_top && !frame_is_in_c_library(frame))
        return error_stop();
    search->has_passed_top = true;
    search->is_blocked =
        frame->function && equal(frame->function, THREADING "ThreadPoolWorkQueue.Dispatch");
    return search->is_blocked ? error_stop() : NULL;
}

static struct error *count_blocked(struct program *program, uint64_t *count)
{
    vector_each (thread, &program->target->threads) {
        struct worker_search search = {0};
        struct partial ending = {0};
        TRY(error_ignore(stack_each_frame(program, thread, consider_frame, &search, &ending),
                         ERROR_STOP));
        *count += search.is_blocked;
    }
    return NULL;
}

struct error *dotnet_thread_pool(void *instance, struct heap *heap, struct thread_pool *pool)
{
    (void)instance;
    struct target *target = heap->program->target;
    struct heap_object object;
    struct value field;
    struct thread_counts counts;
    TRY(follow_static(heap, THREADING "PortableThreadPool", "ThreadPoolInstance", &object));
    if (!object.type)
        return NULL;
    TRY(object_field(heap, &object, "_separated", &field));
    TRY(value_find_member(target, field, "counts", &field));
    TRY(target_read(target, field.address, sizeof(counts), &counts));
    *pool = (struct thread_pool){
        .exists = true,
        .workers = cell_count(counts.workers),
        .busy = cell_count(counts.busy),
        .goal = cell_count(counts.goal),
    };
    pool->blocked = pool->least = pool->most = pool->queued = cell_count(0);
    TRY(object_field_bits(heap, &object, "_minThreads", &pool->least.bits));
    TRY(object_field_bits(heap, &object, "_maxThreads", &pool->most.bits));
    TRY(count_blocked(heap->program, &pool->blocked.bits));
    return count_queued(heap, &pool->queued.bits);
}
