#include "runtimes/dotnet/hangs/task_waits.h"

#include "runtimes/dotnet/hangs/continuations.h"

enum {
    MOST_FOLLOWED = 1 << 16
};

struct task_waits {
    struct lock_search *search;
    struct continuations continuations;
    struct map locks; // It leads from a blocked thread's event to the address of its lock.

    // These belong to the runner in hand.
    VECTOR(uint64_t) pending;
    struct map seen;
};

static void task_waits_deinit(struct task_waits *waits)
{
    continuations_deinit(&waits->continuations);
    map_deinit(&waits->locks);
    vector_deinit(&waits->pending);
    map_deinit(&waits->seen);
}

static bool is_blocked_thread(void *heap, const struct heap_object *object)
{
    return object_type_matches(heap, object, BLOCKED_THREAD);
}

struct event_search {
    struct continuations *continuations;
    uint64_t event;
};

static struct error *stop_at_event(void *context, uint64_t awaiter)
{
    const struct event_search *search = context;
    return awaiter == search->event ? error_stop() : NULL;
}

static bool sets_event(void *context, const struct heap_object *object)
{
    struct event_search *search = context;
    AUTO_ERROR struct error *error =
        awaitable_each_awaiter(search->continuations, object, stop_at_event, search);
    return error && error->code == ERROR_STOP;
}

// A wait for several tasks has only its event to go by.
static struct error *visit_waiter(struct task_waits *waits, const struct wait_site *site)
{
    struct lock_search *search = waits->search;
    uint64_t event = wait_site_find(site, is_blocked_thread, search->heap);
    uint64_t task = event ? wait_site_find(site, sets_event,
                                           &(struct event_search){&waits->continuations, event})
                          : 0;
    struct lock_use use = {.object = task ? task : event,
                           .kind = LOCK_TASK,
                           .part = PART_WAITS,
                           .thread = site->thread->own_id};
    if (event)
        TRY(map_put(&waits->locks, event,
                    ALLOCATED(arena_copy(&search->arena, &use.object, 1, sizeof(use.object)))));
    return search->visit(search->context, &use);
}

// What any other task waits for, such as the first of several or a time limit, may come another
// way.
static bool needs_all_it_awaits(struct heap *heap, const struct heap_object *awaiter)
{
    return object_type_matches(heap, awaiter, "*StateMachineBox<*") ||
           object_type_matches(heap, awaiter, RUNTIME_ASYNC_TASK) ||
           object_type_matches(heap, awaiter, THREADING "Tasks.UnwrapPromise<*") ||
           object_type_matches(heap, awaiter, THREADING "Tasks.Continuation*") ||
           object_type_matches(heap, awaiter, THREADING "Tasks.Task+WhenAllPromise*") ||
           is_blocked_thread(heap, awaiter);
}

static struct error *add_awaiter(void *context, uint64_t address)
{
    struct task_waits *waits = context;
    struct heap_object awaiter;
    if (map_get(&waits->seen, address) || waits->seen.count > MOST_FOLLOWED)
        return NULL;
    TRY(map_put(&waits->seen, address, waits));
    TRY(heap_read_object(waits->search->heap, address, &awaiter));
    return needs_all_it_awaits(waits->search->heap, &awaiter)
               ? vector_push(&waits->pending, address)
               : NULL;
}

static struct error *is_running_task(struct task_waits *waits, const struct held_object *held,
                                     bool *is_running)
{
    struct place place = {0};
    enum awaitable_kind kind;
    TRY(awaitable_classify(&waits->continuations, &held->object, &kind));
    if (kind != AWAITABLE_NONE && held->place.code && !held->place.is_possible)
        TRY(error_keep_fatal(
            program_place(heap_program(waits->search->heap), held->place.code, &place)));
    *is_running =
        place.name && (glob_match(THREADING "Tasks.Task.Execute*", place.name) ||
                       glob_match(THREADING "Tasks.Task*.InnerInvoke", place.name) ||
                       glob_match(THREADING "ExecutionContext.Run*", place.name) ||
                       glob_match("*StateMachineBox<*.MoveNext", place.name) ||
                       glob_match(RUNTIME_ASYNC_TASK "DispatchContinuations", place.name));
    return NULL;
}

static struct error *visit_runner(struct task_waits *waits, struct wait_site *site)
{
    struct lock_search *search = waits->search;
    map_deinit(&waits->seen);
    waits->pending.count = 0;
    TRY(wait_site_read_objects(site, search->heap));
    vector_each (held, &site->objects) {
        bool is_running;
        TRY(is_running_task(waits, held, &is_running));
        if (is_running)
            TRY(vector_push(&waits->pending, held->object.address));
    }
    while (waits->pending.count > 0) {
        struct heap_object object;
        TRY(heap_read_object(search->heap, waits->pending.items[--waits->pending.count], &object));
        TRY(awaitable_each_awaiter(&waits->continuations, &object, add_awaiter, waits));
        const uint64_t *lock = map_get(&waits->locks, object.address);
        if (lock)
            TRY(search->visit(search->context, &(struct lock_use){.object = *lock,
                                                                  .kind = LOCK_TASK,
                                                                  .part = PART_HOLDS,
                                                                  .thread = site->thread->own_id}));
    }
    return NULL;
}

struct error *task_waits_visit(struct lock_search *search, struct wait_site *sites, size_t count)
{
    CLEANUP(task_waits_deinit)
    struct task_waits waits = {.search = search, .continuations.heap = search->heap};
    for (size_t i = 0; i < count; i++) {
        if (sites[i].call == CALL_TASK)
            TRY(visit_waiter(&waits, &sites[i]));
    }
    for (size_t i = 0; waits.locks.count > 0 && i < count; i++)
        TRY(partial_go_on_without(search->partial, "running tasks",
                                  visit_runner(&waits, &sites[i])));
    return NULL;
}
