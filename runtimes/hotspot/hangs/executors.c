#include "runtimes/hotspot/hangs/executors.h"

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/hangs/search.h"

#define CONCURRENT "java.util.concurrent."

struct pool_search {
    struct hotspot *jvm;
    struct heap *heap;
    pool_visitor *visit;
    void *context;
    struct partial *partial;
    struct map kinds; // By type, it has a row of pool_kinds, or else the search itself.

    // These describe the pool in hand.
    struct thread_pool pool;
    VECTOR(uint64_t) workers;
    const char *thread_field; // It leads from a member of the pool's set to its thread.
};

static void pool_search_deinit(struct pool_search *search)
{
    map_deinit(&search->kinds);
    vector_deinit(&search->workers);
}

static struct error *add_worker(struct pool_search *search, struct value worker)
{
    struct heap_object thread;
    uint64_t word;
    TRY(path_bits(search->heap, worker, search->thread_field, &word));
    if (!word)
        return NULL;
    TRY(heap_read_object(search->heap, word, &thread));
    TRY(java_thread_lock_id(search->jvm, search->heap, &thread, &word));
    return word ? vector_push(&search->workers, word) : NULL;
}

static struct error *add_member(void *context, const struct entry *entry)
{
    return add_worker(context, entry->value);
}

static struct error *read_count(struct pool_search *search, const struct heap_object *pool,
                                const char *path, struct cell *count)
{
    *count = cell_count(0);
    return path_bits(search->heap, reference_to(pool->address), path, &count->bits);
}

static struct error *read_workers(struct pool_search *search, const struct heap_object *pool,
                                  const char *set, const char *thread_field)
{
    struct heap_object workers;
    struct cell count;
    search->thread_field = thread_field;
    TRY(object_follow(search->heap, pool, set, &workers));
    return workers.type ? object_entries(search->heap, &workers, add_member, search, &count) : NULL;
}

// A pool grows past its core size only when its queue is full, which most queues never are.
// Tomcat's grows first.
static struct error *read_executor(struct pool_search *search, const struct heap_object *pool)
{
    struct thread_pool *counts = &search->pool;
    struct heap_object queue;
    TRY(read_workers(search, pool, "workers", "thread"));
    TRY(read_count(search, pool, "corePoolSize", &counts->least));
    TRY(read_count(search, pool, "maximumPoolSize", &counts->most));
    TRY(object_follow(search->heap, pool, "workQueue", &queue));
    if (object_is_a(search->heap, &queue, CONCURRENT "SynchronousQueue"))
        counts->queued = cell_count(0);
    else if (queue.type)
        TRY(object_entries(search->heap, &queue, NULL, NULL, &counts->queued));
    counts->goal = cell_count(max_u64(counts->least.bits, search->workers.count));
    counts->is_scheduled =
        object_is_a(search->heap, pool, CONCURRENT "ScheduledThreadPoolExecutor");
    counts->busy_in = "*ThreadPoolExecutor.runWorker";
    counts->idle_in = "*ThreadPoolExecutor.getTask";
    return NULL;
}

static struct error *read_fork_join(struct pool_search *search, const struct heap_object *pool)
{
    struct thread_pool *counts = &search->pool;
    struct array_contents queues;
    TRY(path_array(search->heap, reference_to(pool->address), "queues|workQueues", &queues));
    // JDK 11 and 17 keep the parallelism in the low half of a mode, and JDK 8 in that of `config`.
    TRY(read_count(search, pool, "parallelism|mode|config", &counts->goal));
    counts->goal.bits &= UINT16_MAX;
    counts->queued = cell_count(0);
    search->thread_field = "owner";
    for (uint64_t i = 0; i < queues.length; i++) {
        uint64_t top;
        uint64_t base;
        TRY(add_worker(search, array_element(&queues, i)));
        TRY(path_bits(search->heap, array_element(&queues, i), "top", &top));
        TRY(path_bits(search->heap, array_element(&queues, i), "base", &base));
        int32_t length = (int32_t)(top - base);
        counts->queued.bits += length > 0 ? (uint64_t)length : 0;
    }
    counts->busy_in = CONCURRENT "ForkJoinTask.doExec";
    return NULL;
}

static struct error *read_jetty(struct pool_search *search, const struct heap_object *pool)
{
    struct thread_pool *counts = &search->pool;
    TRY(read_workers(search, pool, "_threads", NULL));
    TRY(read_count(search, pool, "_minThreads", &counts->least));
    TRY(read_count(search, pool, "_maxThreads", &counts->most));
    if (error_consume(
            read_count(search, pool, "_jobs._size.value|_jobs.count.value", &counts->queued)))
        counts->queued = cell_unknown();
    counts->goal = counts->most;
    counts->busy_in = "*QueuedThreadPool.runJob";
    counts->idle_in = "*ReservedThread*.reservedWait";
    return NULL;
}

static const struct pool_kind {
    const char *class;
    struct error *(*read)(struct pool_search *search, const struct heap_object *pool);
} pool_kinds[] = {
    {CONCURRENT "ThreadPoolExecutor", read_executor},
    {"org.apache.tomcat.util.threads.ThreadPoolExecutor", read_executor},
    {CONCURRENT "ForkJoinPool", read_fork_join},
    {"org.eclipse.jetty.util.thread.QueuedThreadPool", read_jetty},
};

// A pool without workers would have started one for its work, so it has ended or is garbage.
static struct error *visit_pool(struct pool_search *search, const struct pool_kind *kind,
                                const struct heap_object *object)
{
    struct thread_pool *pool = &search->pool;
    *pool = (struct thread_pool){.object = object->address};
    search->workers.count = 0;
    TRY(heap_type_name(search->heap, object->type, &pool->name));
    TRY(kind->read(search, object));
    pool->workers = cell_count(search->workers.count);
    pool->threads = search->workers.items;
    pool->thread_count = search->workers.count;
    return pool->thread_count > 0 ? search->visit(search->context, pool) : NULL;
}

static struct error *consider(void *context, const struct heap_object *object,
                              const struct heap_region *region)
{
    (void)region;
    struct pool_search *search = context;
    const void *kind = map_get(&search->kinds, object->type->id);
    if (!kind) {
        kind = search;
        array_each (known, pool_kinds) {
            if (!object->type->element_size && object_is_a(search->heap, object, known->class))
                kind = known;
        }
        TRY(map_put(&search->kinds, object->type->id, (void *)kind));
    }
    return kind == search ? NULL
                          : partial_go_on_without(search->partial, "executors",
                                                  visit_pool(search, kind, object));
}

struct error *java_thread_pools(void *instance, struct heap *heap, pool_visitor *visit,
                                void *context, struct partial *partial)
{
    CLEANUP(pool_search_deinit)
    struct pool_search search = {instance, heap, visit, context, partial, .kinds = {0}};
    // The glob matches every class in pool_kinds.
    struct object_filter filter = {.type_glob = "*Pool*", .with_subtypes = true};
    struct partial reported = {0};
    return heap_each_object(heap, &filter, consider, &search, &reported);
}
