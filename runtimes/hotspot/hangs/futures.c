#include "runtimes/hotspot/hangs/futures.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/objects/origins.h"

#define FUTURE "java.util.concurrent.CompletableFuture"

// An action is to complete a future. That one is called after the action's function, or if it has
// none, after the method that made it.
static const struct {
    const char *class;
    const char *name;
} relays[] = {
    {FUTURE "$BiRelay", FUTURE ".allOf"},
    {FUTURE "$OrRelay", FUTURE ".anyOf"},
    {FUTURE "$AnyOf", FUTURE ".anyOf"},
    {FUTURE "$UniRelay", FUTURE ".thenCompose"},
};

struct future_search {
    struct hotspot *jvm;
    struct heap *heap;
    task_visitor *visit;
    void *context;
    struct partial *partial;
    VECTOR(uint64_t) pending;
    struct map actions; // By future, it has a pending_task that says what will complete that.
    struct arena arena;
};

static void future_search_deinit(struct future_search *search)
{
    vector_deinit(&search->pending);
    map_deinit(&search->actions);
    arena_deinit(&search->arena);
}

static struct error *name_function(struct future_search *search, const struct heap_object *function,
                                   struct pending_task *task)
{
    AUTO_TEXT struct text method = {0};
    struct type_origin origin = {.is_library = true};
    const struct objects_facet *objects = program_runtime(search->jvm->program)->objects;
    if (objects->callback_method)
        TRY(objects->callback_method(search->jvm, search->heap, function, &method));
    TRY(heap_type_name(search->heap, function->type, &task->name));
    if (method.length > 0)
        task->name = ALLOCATED(text_keep(&method, &search->arena));
    TRY(error_keep_fatal(java_type_origin(search->jvm, function->type, &origin)));
    task->is_method = true;
    task->is_own = !origin.is_library;
    return NULL;
}

// Lambdas of one class call one method, so their description is kept by that class too.
static struct error *note_action(struct future_search *search, const struct heap_object *action,
                                 const char *type)
{
    struct heap_object function = {0};
    uint64_t future = 0;
    TRY(error_ignore(object_field_bits(search->heap, action, "dep", &future), ERROR_NOT_FOUND));
    if (!future)
        return NULL;
    TRY(error_ignore(object_follow(search->heap, action, "fn", &function), ERROR_NOT_FOUND));
    uint64_t class = function.type ? function.type->id : action->type->id;
    struct pending_task *task = map_get(&search->actions, class);
    if (!task) {
        task = ALLOCATED(arena_new(&search->arena, struct pending_task, 1));
        task->name = FUTURE;
        array_each (relay, relays)
            task->name = string_equal(type, relay->class) ? relay->name : task->name;
        if (function.type)
            TRY(name_function(search, &function, task));
        TRY(map_put(&search->actions, class, task));
    }
    return map_put(&search->actions, future, task);
}

static struct error *consider(void *context, const struct heap_object *object,
                              const struct heap_region *region)
{
    (void)region;
    struct future_search *search = context;
    const char *type;
    uint64_t result;
    TRY(heap_type_name(search->heap, object->type, &type));
    if (object->type->element_size)
        return NULL;
    if (!object_is_a(search->heap, object, FUTURE))
        return partial_go_on_without(search->partial, "futures", note_action(search, object, type));
    TRY(object_field_bits(search->heap, object, "result", &result));
    return result ? NULL : vector_push(&search->pending, object->address);
}

// A thread that waits for a future stands on its stack as an action of its own.
static struct error *visit_waiter(struct future_search *search, const struct heap_object *signaller,
                                  uint64_t *awaiter)
{
    struct heap_object thread;
    TRY(object_follow(search->heap, signaller, "thread", &thread));
    *awaiter = thread.address;
    struct pending_task waiter = {.object = thread.address, .name = BLOCKED_THREAD_NAME};
    return thread.type ? search->visit(search->context, &waiter) : NULL;
}

static struct error *visit_future(struct future_search *search, uint64_t address)
{
    struct heap *heap = search->heap;
    struct list_guard guard = {.items = "a future's actions"};
    const struct pending_task *known = map_get(&search->actions, address);
    struct pending_task task = known ? *known : (struct pending_task){.name = FUTURE};
    uint64_t next;
    bool is_awaited = false;
    task.object = address;
    TRY(path_bits(heap, reference_to(address), "stack", &next));
    while (next) {
        struct heap_object action;
        TRY(list_guard_step(&guard, next));
        TRY(heap_read_object(heap, next, &action));
        TRY(object_is_a(heap, &action, FUTURE "$Signaller")
                ? visit_waiter(search, &action, &task.awaiter)
                : path_bits(heap, reference_to(next), "dep|base.dep", &task.awaiter));
        if (task.awaiter)
            TRY(search->visit(search->context, &task));
        is_awaited |= task.awaiter != 0;
        TRY(object_field_bits(heap, &action, "next", &next));
    }
    return is_awaited ? NULL : search->visit(search->context, &task);
}

struct error *java_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                         struct partial *partial)
{
    CLEANUP(future_search_deinit)
    struct future_search search = {instance, heap, visit, context, partial, .actions = {0}};
    struct object_filter filter = {.type_glob = FUTURE "*", .with_subtypes = true};
    TRY(heap_each_object(heap, &filter, consider, &search, partial));
    vector_each (future, &search.pending)
        TRY(partial_go_on_without(partial, "futures", visit_future(&search, *future)));
    return NULL;
}
