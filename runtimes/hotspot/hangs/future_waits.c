#include "runtimes/hotspot/hangs/future_waits.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/list_guard.h"

#define FUTURE "java.util.concurrent.CompletableFuture"

enum {
    MOST_FOLLOWED = 1 << 16
};

typedef struct error *action_visitor(void *context, uint64_t future,
                                     const struct heap_object *action);

static struct error *each_action(struct heap *heap, uint64_t future, action_visitor *visit,
                                 void *context)
{
    struct list_guard guard = {.items = "a future's actions"};
    uint64_t next;
    TRY(path_bits(heap, reference_to(future), "stack", &next));
    while (next) {
        struct heap_object action;
        TRY(list_guard_step(&guard, next));
        TRY(heap_read_object(heap, next, &action));
        TRY(visit(context, future, &action));
        TRY(object_field_bits(heap, &action, "next", &next));
    }
    return NULL;
}

static struct error *note_action(void *context, uint64_t future, const struct heap_object *action)
{
    struct java_search *search = context;
    if (!object_is_a(search->heap, action, FUTURE "$Signaller"))
        return NULL;
    return map_put(&search->futures, action->address,
                   ALLOCATED(arena_copy(&search->arena, &future, 1, sizeof(future))));
}

static struct error *note_future(void *context, const struct heap_object *object,
                                 const struct heap_region *region)
{
    (void)region;
    struct java_search *search = context;
    return error_keep_fatal(each_action(search->heap, object->address, note_action, search));
}

struct error *future_waits_find(struct java_search *search, uint64_t signaller, uint64_t *future)
{
    struct object_filter filter = {.type_glob = FUTURE, .with_subtypes = true};
    struct partial reported = {0};
    if (!search->has_futures)
        TRY(heap_each_object(search->heap, &filter, note_future, search, &reported));
    search->has_futures = true;
    const uint64_t *found = map_get(&search->futures, signaller);
    *future = found ? *found : signaller;
    return NULL;
}

struct runner {
    struct java_search *search;
    uint64_t id;
    VECTOR(uint64_t) pending;
    struct map seen;
};

static void runner_deinit(struct runner *runner)
{
    vector_deinit(&runner->pending);
    map_deinit(&runner->seen);
}

static struct error *add_future(struct runner *runner, uint64_t future)
{
    if (!future || map_get(&runner->seen, future) || runner->seen.count > MOST_FOLLOWED)
        return NULL;
    TRY(map_put(&runner->seen, future, runner));
    return vector_push(&runner->pending, future);
}

static struct error *note_local(void *context, const struct stack_reference *reference)
{
    struct runner *runner = context;
    struct heap_object object;
    if (!reference->method || !glob_match(FUTURE "$Async*.run", reference->method))
        return NULL;
    TRY(heap_read_object(runner->search->heap, reference->object, &object));
    return object_is_a(runner->search->heap, &object, FUTURE) ? add_future(runner, object.address)
                                                              : NULL;
}

// An action that takes either of two futures, or any of several, may not need this one.
static struct error *follow_action(void *context, uint64_t future, const struct heap_object *action)
{
    struct runner *runner = context;
    struct java_search *search = runner->search;
    struct heap_object whole = *action;
    const char *type;
    uint64_t dependent;
    struct lock_use use = {.object = future, .kind = LOCK_TASK, .thread = runner->id};
    if (map_get(&search->futures, action->address))
        return search->visit(search->context, &use);
    if (object_is_a(search->heap, action, FUTURE "$CoCompletion"))
        TRY(object_follow(search->heap, action, "base", &whole));
    if (!whole.type)
        return NULL;
    TRY(heap_type_name(search->heap, whole.type, &type));
    if (string_starts_with(type, FUTURE "$Or") || string_equal(type, FUTURE "$AnyOf"))
        return NULL;
    TRY(object_field_bits(search->heap, &whole, "dep", &dependent));
    return add_future(runner, dependent);
}

static struct error *visit_runner(struct java_search *search, const struct locker *locker,
                                  const struct thread *thread)
{
    CLEANUP(runner_deinit) struct runner runner = {.search = search, .id = locker->id};
    struct partial deeper = {0};
    TRY(thread_each_reference(search->heap, thread, note_local, &runner, &deeper));
    while (runner.pending.count > 0)
        TRY(each_action(search->heap, runner.pending.items[--runner.pending.count], follow_action,
                        &runner));
    return NULL;
}

struct error *future_waits_visit_runners(struct java_search *search)
{
    for (size_t i = 0; search->futures.count > 0 && i < search->lockers.count; i++) {
        const struct locker *locker = &search->lockers.items[i];
        vector_each (thread, target_threads(search->jvm->target)) {
            if (thread->own_id == locker->record.id)
                TRY(visit_runner(search, locker, thread));
        }
    }
    return NULL;
}
