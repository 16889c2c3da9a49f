#include "runtimes/dotnet/tasks.h"

#include "core/heap/filter.h"
#include "core/heap/object.h"

#define BOX "AsyncStateMachineBox<"

enum {
    SMALLEST_TASK = 64,
    COMPLETED = 0x1600000, // it ran to its end, failed or was cancelled
    DEEPEST_CONTINUATION = 8,
};

struct task_search {
    struct heap *heap;
    task_visitor *visit;
    void *context;
    struct partial *partial;
    struct map verdicts; // by type: the search itself if it is a task's, and else the heap

    struct pending_task task;
    bool has_awaiter;
    struct map lists; // those among the task's continuations, each of which is followed once
};

static struct error *is_task(struct task_search *search, const struct heap_object *object, bool *is)
{
    void *verdict = map_get(&search->verdicts, object->type->id);
    if (!verdict) {
        struct value field;
        bool has_fields =
            object->type->base_size >= SMALLEST_TASK && !object->type->element_size &&
            !failed(object_field(search->heap, object, "m_stateFlags", &field)) &&
            !failed(object_field(search->heap, object, "m_continuationObject", &field));
        verdict = has_fields ? (void *)search : search->heap;
        TRY(map_put(&search->verdicts, object->type->id, verdict));
    }
    *is = verdict == search;
    return NULL;
}

// From "Shop.Cart+<Pay>d__3" to "Shop.Cart.Pay". Any other name stays as it is.
static void append_method(const char *machine, size_t length, struct text *name)
{
    const char *start = NULL;
    const char *end = NULL;
    int depth = 0;
    for (const char *at = machine; at < machine + length; at++) {
        if (*at == '<' && depth == 0 && at > machine && at[-1] == '+') {
            start = at;
            end = NULL;
        }
        depth += (*at == '<') - (*at == '>');
        if (*at == '>' && depth == 0 && start && !end)
            end = at;
    }
    if (end)
        text_format(name, "%.*s.%.*s", (int)(start - 1 - machine), machine, (int)(end - start - 1),
                    start + 1);
    else
        text_append_bytes(name, machine, length);
}

// A debug build's state machine is an object of its own.
static struct error *describe_method(struct heap *heap, const struct heap_object *box,
                                     const char *argument, struct text *name, struct cell *state)
{
    struct target *target = heap->program->target;
    size_t length = strlen(argument) - ends_with(argument, ">");
    struct value machine;
    struct value field;
    uint64_t bits;
    AUTO_ERROR struct error *error = object_field(heap, box, "StateMachine", &machine);
    if (!error && machine.type->kind == TYPE_REFERENCE) {
        struct heap_object own;
        TRY(value_bits(target, machine, &bits));
        TRY(heap_read_object(heap, bits, &own));
        TRY(heap_type_name(heap, own.type, &argument));
        TRY(object_fields(heap, &own, &machine));
        length = strlen(argument);
    }
    append_method(argument, length, name);
    if (!error && !failed(value_find_member(target, machine, "<>1__state", &field)) &&
        !failed(value_bits(target, field, &bits)))
        *state = cell_integer((int64_t)bits);
    return text_check(name);
}

static struct error *visit_awaiter(struct task_search *search, uint64_t awaiter)
{
    search->task.awaiter = awaiter;
    search->has_awaiter = true;
    return search->visit(search->context, &search->task);
}

static struct error *follow(struct task_search *search, uint64_t address, unsigned depth);

static struct error *follow_list(struct task_search *search, const struct heap_object *list,
                                 unsigned depth)
{
    struct array_contents array;
    if (map_get(&search->lists, list->address))
        return NULL;
    TRY(map_put(&search->lists, list->address, search));
    TRY(object_array(search->heap, list, &array));
    for (uint64_t i = 0; array.element && i < array.length; i++) {
        uint64_t address;
        TRY(value_bits(search->heap->program->target, array_element(&array, i), &address));
        TRY(follow(search, address, depth + 1));
    }
    return NULL;
}

// A continuation is a task, a list of them, or a delegate or a wrapper that leads to one. It
// recurses no deeper than DEEPEST_CONTINUATION.
static struct error *follow(struct task_search *search, uint64_t address, unsigned depth)
{
    static const char *const leads[] = {"_target",  "_firstParameter", "m_firstParameter",
                                        "m_action", "_continuation",   "m_task",
                                        "_items"};
    struct heap *heap = search->heap;
    struct heap_object object;
    const char *type;
    bool is_awaiter;
    if (!address || depth == DEEPEST_CONTINUATION)
        return NULL;
    TRY(heap_read_object(heap, address, &object));
    TRY(is_task(search, &object, &is_awaiter));
    TRY(heap_type_name(heap, object.type, &type));
    if (ends_with(type, "+SetOnInvokeMres")) {
        struct pending_task waiter = {.object = address, .name = "(a thread, which is blocked)"};
        TRY(search->visit(search->context, &waiter));
        is_awaiter = true;
    }
    if (is_awaiter)
        return visit_awaiter(search, address);
    if (equal(type, "System.Object[]"))
        return follow_list(search, &object, depth);
    array_each (lead, leads) {
        struct value field;
        if (failed(object_field(heap, &object, *lead, &field)) ||
            field.type->kind != TYPE_REFERENCE)
            continue;
        TRY(value_bits(heap->program->target, field, &address));
        return follow(search, address, depth + 1);
    }
    return NULL;
}

static struct error *visit_task(struct task_search *search, const struct heap_object *object)
{
    struct heap *heap = search->heap;
    uint64_t bits;
    const char *type;
    AUTO_TEXT struct text method = {0};
    TRY(object_field_bits(heap, object, "m_stateFlags", &bits));
    if (bits & COMPLETED)
        return NULL;
    TRY(heap_type_name(heap, object->type, &type));
    const char *box = strstr(type, BOX);
    search->task = (struct pending_task){.object = object->address, .is_method = box != NULL};
    if (box)
        TRY(describe_method(heap, object, box + strlen(BOX), &method, &search->task.state));
    search->task.name = box ? text_string(&method) : type;
    search->has_awaiter = false;
    map_deinit(&search->lists);
    TRY(object_field_bits(heap, object, "m_continuationObject", &bits));
    TRY(follow(search, bits, 0));
    return search->has_awaiter ? NULL : visit_awaiter(search, 0);
}

static struct error *consider(void *context, const struct heap_object *object,
                              const struct heap_region *region)
{
    (void)region;
    struct task_search *search = context;
    bool is;
    TRY(is_task(search, object, &is));
    return is ? partial_go_on_without(search->partial, "tasks", visit_task(search, object)) : NULL;
}

struct error *dotnet_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial)
{
    (void)instance;
    struct task_search search = {heap, visit, context, partial, .verdicts = {0}};
    TRY(program_require_field_names(heap->program, "tasks"));
    struct error *error =
        heap_each_object(heap, &(struct object_filter){0}, consider, &search, partial);
    map_deinit(&search.verdicts);
    map_deinit(&search.lists);
    return error;
}
