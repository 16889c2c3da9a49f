#include "runtimes/dotnet/hangs/tasks.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/hangs/continuations.h"

// The name of a box's type has this, and then that of its state machine.
#define BOX "StateMachineBox<"

enum {
    // A continuation's ResumeInfo has an address in its method here, after the stub that resumes
    // it.
    RESUME_CODE = 8,
};

// Without its debug file, Native AOT has no names for some of the library's methods.
#define UNNAMED_METHOD "(an async method without a name)"

struct task_search {
    struct continuations continuations;
    task_visitor *visit;
    void *context;
    struct partial *partial;

    struct pending_task task;
    bool has_awaiter;
};

// This turns "Shop.Cart+<Pay>d__3" into "Shop.Cart.Pay". Any other name stays as it is. The prefix
// is then "Shop.Cart+<Pay>".
static void append_method(const char *machine, size_t length, struct text *name,
                          struct text *prefix)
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
    text_append_bytes(prefix, machine, end ? (size_t)(end + 1 - machine) : length);
}

// A debug build's state machine is an object of its own.
static struct error *describe_method(struct heap *heap, const struct heap_object *box,
                                     const char *argument, struct text *name, struct text *prefix,
                                     struct cell *state)
{
    struct target *target = heap_target(heap);
    size_t length = strlen(argument) - string_ends_with(argument, ">");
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
    append_method(argument, length, name, prefix);
    if (!error && !error_consume(value_find_member(target, machine, "<>1__state", &field)) &&
        !error_consume(value_bits(target, field, &bits)))
        *state = cell_integer((int64_t)bits);
    return text_check(name);
}

static struct error *visit_awaiter(void *context, uint64_t address)
{
    struct task_search *search = context;
    struct heap_object awaiter;
    enum awaitable_kind kind;
    TRY(heap_read_object(search->continuations.heap, address, &awaiter));
    TRY(awaitable_classify(&search->continuations, &awaiter, &kind));
    struct pending_task waiter = {.object = address, .name = BLOCKED_THREAD_NAME};
    if (kind == AWAITABLE_THREAD)
        TRY(search->visit(search->context, &waiter));
    search->task.awaiter = address;
    search->has_awaiter = true;
    return search->visit(search->context, &search->task);
}

// The name is NULL for a continuation that is the library's glue, and no method's.
static struct error *name_continuation(struct heap *heap, uint64_t continuation, const char **name)
{
    struct place place = {0};
    uint64_t word;
    TRY(library_read(heap, continuation, CONTINUATION_RESUME, &word));
    TRY(target_read_word(heap_target(heap), word + RESUME_CODE, &word));
    if (word)
        TRY(program_place(heap_program(heap), word, &place));
    *name = place.name || !word ? place.name : UNNAMED_METHOD;
    return NULL;
}

// The task has its suspended methods in a list, the innermost first. That one takes the task's
// address, by which whatever it awaits knows it. The outermost is left in hand, since the task's
// awaiters are its own.
static struct error *visit_suspended_methods(struct task_search *search)
{
    struct heap *heap = search->continuations.heap;
    struct pending_task *task = &search->task;
    struct list_guard guard = {.items = "suspended async methods"};
    uint64_t continuation;
    TRY(library_read(heap, task->object, TASK_STATE, &continuation));
    while (continuation) {
        const char *name;
        TRY(list_guard_step(&guard, continuation));
        TRY(name_continuation(heap, continuation, &name));
        if (name && task->is_method) {
            task->awaiter = continuation;
            TRY(search->visit(search->context, task));
            task->object = continuation;
        }
        if (name) {
            *task = (struct pending_task){.object = task->object, .name = name, .is_method = true};
            struct frame frame = {.function = name, .is_managed = true};
            if (!string_equal(name, UNNAMED_METHOD))
                TRY(frame_is_own(heap_program(heap), &frame, &task->is_own));
        }
        TRY(library_read(heap, continuation, CONTINUATION_NEXT, &continuation));
    }
    return NULL;
}

// A source that nothing awaits is idle in its pool, or has completed.
static struct error *visit_awaitable(struct task_search *search, const struct heap_object *object,
                                     enum awaitable_kind kind)
{
    struct heap *heap = search->continuations.heap;
    bool is_pending = true;
    const char *type;
    AUTO_TEXT struct text method = {0};
    AUTO_TEXT struct text prefix = {0};
    if (kind == AWAITABLE_TASK)
        TRY(task_is_pending(heap, object->address, &is_pending));
    if (!is_pending)
        return NULL;
    TRY(heap_type_name(heap, object->type, &type));
    const char *box = strstr(type, BOX);
    search->task = (struct pending_task){.object = object->address, .is_method = box != NULL};
    if (box) {
        TRY(describe_method(heap, object, box + strlen(BOX), &method, &prefix,
                            &search->task.state));
        search->task.frame_prefix = prefix.data;
        struct frame frame = {.function = text_string(&method), .is_managed = true};
        TRY(frame_is_own(heap_program(heap), &frame, &search->task.is_own));
    }
    search->task.name = box ? text_string(&method) : type;
    if (glob_match(RUNTIME_ASYNC_TASK, type))
        TRY(visit_suspended_methods(search));
    search->has_awaiter = false;
    TRY(awaitable_each_awaiter(&search->continuations, object, visit_awaiter, search));
    return search->has_awaiter || kind == AWAITABLE_SOURCE
               ? NULL
               : search->visit(search->context, &search->task);
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct task_search *search = context;
    for (size_t i = 0; i < batch->count; i++) {
        enum awaitable_kind kind;
        TRY(awaitable_classify(&search->continuations, &batch->objects[i], &kind));
        if (kind == AWAITABLE_TASK || kind == AWAITABLE_SOURCE)
            TRY(partial_go_on_without(search->partial, "tasks",
                                      visit_awaitable(search, &batch->objects[i], kind)));
    }
    return NULL;
}

struct error *dotnet_tasks(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial)
{
    (void)instance;
    struct task_search search = {{.heap = heap}, visit, context, partial, .task = {0}};
    struct error *error = heap_each_batch(heap, "finding tasks", search_batch, &search, partial);
    continuations_deinit(&search.continuations);
    return error;
}
