#include "runtimes/hotspot/hangs/locks.h"

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/hangs/biased_locks.h"
#include "runtimes/hotspot/hangs/future_waits.h"
#include "runtimes/hotspot/hangs/monitors.h"
#include "runtimes/hotspot/hangs/runtime_waits.h"
#include "runtimes/hotspot/hangs/synchronizers.h"

// To join a virtual thread is to wait for a latch of that thread's. This stands between the search
// and its visitor, and tells such waits.
struct joins {
    lock_visitor *visit;
    void *context;
    struct map by_latch;
    struct arena arena;
};

static void joins_deinit(struct joins *joins)
{
    map_deinit(&joins->by_latch);
    arena_deinit(&joins->arena);
}

static struct error *note_latch(struct joins *joins, struct heap *heap, uint64_t id,
                                uint64_t object)
{
    uint64_t latch;
    TRY(path_bits(heap, reference_to(object), "termination.sync", &latch));
    struct lock_use held = {.object = object, .kind = LOCK_THREAD, .thread = id};
    return latch ? map_put(&joins->by_latch, latch,
                           ALLOCATED(arena_copy(&joins->arena, &held, 1, sizeof(held))))
                 : NULL;
}

static struct error *visit_use(void *context, const struct lock_use *use)
{
    const struct joins *joins = context;
    const struct lock_use *held =
        use->kind == LOCK_LATCH ? map_get(&joins->by_latch, use->object) : NULL;
    if (!held)
        return joins->visit(joins->context, use);
    struct lock_use join = *held;
    join.part = PART_WAITS;
    join.thread = use->thread;
    TRY(joins->visit(joins->context, &join));
    return joins->visit(joins->context, held);
}

static struct error *visit_platform_wait(struct java_search *search, const struct locker *locker)
{
    TRY(monitors_visit_wait(search, locker));
    return locker->object ? synchronizers_visit_wait(search, locker->id, locker->object) : NULL;
}

static struct error *visit_parked_wait(struct java_search *search,
                                       const struct virtual_thread *thread)
{
    TRY(program_check_interrupt(search->jvm->program));
    TRY(monitors_visit_parked(search, thread));
    return string_equal(thread->state, "RUNNABLE")
               ? NULL
               : synchronizers_visit_wait(search, thread->id | VIRTUAL_THREAD, thread->object);
}

// A thread's first wait counts. One that waits for a class does so at a monitor of the JVM's own.
struct error *java_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial)
{
    CLEANUP(joins_deinit) struct joins joins = {.visit = visit, .context = context};
    CLEANUP(java_search_deinit)
    struct java_search search = {instance, heap, parked, visit_use, &joins, partial, .seen = {0}};
    TRY(java_search_init(&search));
    vector_each (locker, &search.lockers) {
        if (locker->id & VIRTUAL_THREAD)
            TRY(error_keep_fatal(note_latch(&joins, heap, locker->id, locker->object)));
    }
    vector_each (thread, parked)
        TRY(error_keep_fatal(
            note_latch(&joins, heap, thread->id | VIRTUAL_THREAD, thread->object)));

    TRY(partial_go_on_without(partial, "waits for a safepoint",
                              runtime_waits_visit_safepoint(&search)));
    TRY(partial_go_on_without(partial, "waits for classes", runtime_waits_visit_classes(&search)));
    vector_each (locker, &search.lockers)
        TRY(partial_go_on_without(partial, "waits", visit_platform_wait(&search, locker)));
    vector_each (thread, parked)
        TRY(partial_go_on_without(partial, "waits", visit_parked_wait(&search, thread)));
    TRY(partial_go_on_without(partial, "running futures", future_waits_visit_runners(&search)));
    return monitors_visit_lock_stacks(&search);
}

struct heap_search {
    struct java_search search;

    // By type, it has the search itself if the type's objects can be owned, or else the heap.
    struct map verdicts;
};

static void heap_search_deinit(struct heap_search *held)
{
    java_search_deinit(&held->search);
    map_deinit(&held->verdicts);
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct heap_search *held = context;
    struct java_search *search = &held->search;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        const uint8_t *header = window_at(batch->window, object->address, sizeof(uint64_t));
        uint64_t mark = header ? load_u64(header) : LOCK_BITS;
        if (mark && !(mark & LOCK_BITS))
            TRY(monitors_visit_mark(search, object->address, mark));
        void *verdict = map_get(&held->verdicts, object->type->id);
        if (!verdict) {
            verdict = synchronizer_is_ownable(search->heap, object) ? (void *)held : search->heap;
            TRY(map_put(&held->verdicts, object->type->id, verdict));
        }
        if (verdict == held)
            TRY(partial_go_on_without(search->partial, "locks",
                                      synchronizer_visit_holders(search, object)));
    }
    return NULL;
}

struct error *java_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial)
{
    CLEANUP(heap_search_deinit)
    struct heap_search held = {
        .search = {instance, heap, parked, visit, context, partial, .seen = {0}}};
    TRY(java_search_init(&held.search));
    TRY(partial_go_on_without(partial, "monitors", monitors_visit_owners(&held.search)));
    TRY(partial_go_on_without(partial, "biased locks", biased_locks_visit_holders(&held.search)));
    return heap_each_batch(heap, "finding locks", search_batch, &held, partial);
}
