#include "runtimes/dotnet/hangs/locks.h"

#include "runtimes/dotnet/hangs/continuations.h"
#include "runtimes/dotnet/hangs/holders.h"

typedef struct error *lock_finder(struct lock_search *search, uint64_t object);

// The walk only gathers, since a holder that has ended takes another walk to name.
struct candidate {
    uint64_t object;
    lock_finder *find;
};

struct lock_walk {
    struct lock_search *search;
    VECTOR(struct candidate) candidates;
    struct map kinds; // It maps a type to its row of lock_types, or else to the walk itself.
};

static void lock_walk_deinit(struct lock_walk *walk)
{
    vector_deinit(&walk->candidates);
    map_deinit(&walk->kinds);
}

static struct error *visit_monitor(struct lock_search *search, uint64_t object)
{
    struct exclusive_lock lock;
    TRY(monitor_read(search, object, &lock));
    return exclusive_lock_visit(search, (struct lock_use){.object = object, .kind = LOCK_MONITOR},
                                &lock);
}

// A Lock that implements a monitor or a class's lock is no lock of its own.
static struct error *visit_lock(struct lock_search *search, uint64_t object)
{
    struct exclusive_lock lock;
    uint64_t monitor = 0;
    TRY(lock_object_read(search, object, &lock));
    if (!lock.is_held && lock.waiters == 0)
        return NULL;
    if (search->reader->find_monitor)
        TRY(search->reader->find_monitor(search, object, &monitor));
    struct lock_use use = {.object = object, .kind = LOCK_EXCLUSIVE};
    return monitor ? NULL : exclusive_lock_visit(search, use, &lock);
}

struct queue_count {
    struct heap *heap;
    uint64_t count;
    uint64_t first;
};

// A thread that comes after an async waiter takes a place in the same queue.
static struct error *count_async_waiter(void *context, uint64_t task)
{
    struct queue_count *queue = context;
    struct heap_object continuation = {0};
    uint64_t address;
    TRY(library_read(queue->heap, task, TASK_CONTINUATION, &address));
    if (address)
        TRY(heap_read_object(queue->heap, address, &continuation));
    if (!object_type_matches(queue->heap, &continuation, BLOCKED_THREAD) && queue->count++ == 0)
        queue->first = task;
    return NULL;
}

static struct error *visit_semaphore(struct lock_search *search, uint64_t object)
{
    struct queue_count queue = {.heap = search->heap};
    TRY(semaphore_each_task(search->heap, object, count_async_waiter, &queue));
    struct lock_use use = {.object = object,
                           .kind = LOCK_SEMAPHORE,
                           .part = PART_COUNTS,
                           .async_waiters = queue.count,
                           .awaited_task = queue.first};
    return queue.count > 0 ? search->visit(search->context, &use) : NULL;
}

static const struct lock_type {
    const char *name;
    lock_finder *find;
} lock_types[] = {
    {THREADING "Lock", visit_lock},
    {THREADING "ReaderWriterLockSlim", read_write_lock_visit},
    {THREADING "SemaphoreSlim", visit_semaphore},
};

static struct error *consider_type(struct lock_walk *walk, const struct heap_object *object)
{
    const void *kind = map_get(&walk->kinds, object->type->id);
    if (!kind) {
        kind = walk;
        array_each (type, lock_types) {
            if (object_inherits(walk->search->heap, object, type->name))
                kind = type;
        }
        TRY(map_put(&walk->kinds, object->type->id, (void *)kind));
    }
    const struct lock_type *type = kind;
    return kind == walk
               ? NULL
               : vector_push(&walk->candidates, (struct candidate){object->address, type->find});
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct lock_walk *walk = context;
    struct target *target = heap_target(walk->search->heap);
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        uint32_t header = 0;
        uint64_t address = object->address - sizeof(header);
        const uint8_t *bytes = window_at(batch->window, address, sizeof(header));
        if (object->type->is_free)
            continue;
        if (bytes)
            header = load_u32(bytes);
        else
            TRY(error_keep_fatal(target_read(target, address, sizeof(header), &header)));
        if (header_has_monitor(header))
            TRY(vector_push(&walk->candidates, (struct candidate){object->address, visit_monitor}));
        TRY(consider_type(walk, object));
    }
    return NULL;
}

struct error *dotnet_each_lock(struct lock_search given)
{
    CLEANUP(lock_search_deinit) struct lock_search search = given;
    CLEANUP(lock_walk_deinit) struct lock_walk state = {.search = &search};
    TRY(lock_search_init(&search));
    TRY(heap_each_batch(search.heap, "finding locks", search_batch, &state, search.partial));
    vector_each (candidate, &state.candidates) {
        TRY(program_check_interrupt(heap_program(search.heap)));
        TRY(partial_go_on_without(search.partial, "locks",
                                  candidate->find(&search, candidate->object)));
    }
    return NULL;
}
