#include "runtimes/dotnet/hangs/continuations.h"

#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/library/object_layout.h"

#define ANY_SOURCE "System.Threading.Tasks.Sources.IValueTaskSource*"

enum {
    COMPLETED = 0x1600000, // The task ran to its end, failed or was cancelled.
    DEEPEST_CONTINUATION = 8,

    // An iterator's promise has its flag of completion this many bytes after its continuation.
    ITERATOR_COMPLETED = 35,
};

enum shape {
    SHAPE_OTHER,
    SHAPE_TASK,
    SHAPE_SOURCE,
    SHAPE_THREAD,
    SHAPE_ITERATOR,
    SHAPE_ARRAY,
    SHAPE_CALLBACK, // It is an Action<object>, which leads on as any delegate does.
    SHAPE_DELEGATE,
    SHAPE_LEADS_BY_FIRST,  // Its first field leads on.
    SHAPE_LEADS_BY_SECOND, // Its first field is the execution context.
    SHAPE_LEADS_BY_FIFTH,  // It has a continuation's three words, and then the awaited task.
};

// A type has the shape of the first row that it or one of its supertypes matches.
static const struct type_shape {
    const char *glob;
    enum shape shape;
} shapes[] = {
    {ANY_TASK, SHAPE_TASK},
    {BLOCKED_THREAD, SHAPE_THREAD},
    {"*+<*>d__*", SHAPE_ITERATOR},
    {ANY_SOURCE, SHAPE_SOURCE},
    {"System.Object[]", SHAPE_ARRAY},
    {"System.Action<System.Object>", SHAPE_CALLBACK},
    {"System.Delegate", SHAPE_DELEGATE},
    {"System.Collections.Generic.List<System.Object>", SHAPE_LEADS_BY_FIRST},
    {"System.Runtime.CompilerServices.*+ContinuationWrapper", SHAPE_LEADS_BY_FIRST},
    {"System.Threading.Tasks.ContinueWithTaskContinuation", SHAPE_LEADS_BY_FIRST},
    {"System.Threading.Tasks.AwaitTaskContinuation", SHAPE_LEADS_BY_SECOND},
    {"System.Runtime.CompilerServices.RuntimeAsyncTaskContinuation", SHAPE_LEADS_BY_FIFTH},
    {"*", SHAPE_OTHER},
};

void continuations_deinit(struct continuations *continuations)
{
    map_deinit(&continuations->kinds);
    map_deinit(&continuations->lists);
}

// A pooled box has a state machine among its type arguments, but is no iterator.
static bool has_shape(struct heap *heap, const struct heap_object *object,
                      const struct type_shape *row)
{
    if (row->shape != SHAPE_ITERATOR)
        return object_inherits(heap, object, row->glob);
    return object_inherits(heap, object, ANY_SOURCE) &&
           object_type_matches(heap, object, row->glob) &&
           !object_type_matches(heap, object, "*StateMachineBox<*");
}

static struct error *find_shape(struct continuations *continuations,
                                const struct heap_object *object, enum shape *shape)
{
    const struct type_shape *row = map_get(&continuations->kinds, object->type->id);
    if (!row) {
        for (row = shapes;
             row->shape != SHAPE_OTHER && !has_shape(continuations->heap, object, row);)
            row++;
        TRY(map_put(&continuations->kinds, object->type->id, (void *)row));
    }
    *shape = row->shape;
    return NULL;
}

static struct error *read_shape(struct continuations *continuations, uint64_t address,
                                struct heap_object *object, enum shape *shape)
{
    *shape = SHAPE_OTHER;
    if (!address)
        return NULL;
    TRY(heap_read_object(continuations->heap, address, object));
    return find_shape(continuations, object, shape);
}

struct error *awaitable_classify(struct continuations *continuations,
                                 const struct heap_object *object, enum awaitable_kind *kind)
{
    static const enum awaitable_kind kinds[SHAPE_LEADS_BY_FIFTH + 1] = {
        [SHAPE_TASK] = AWAITABLE_TASK,
        [SHAPE_SOURCE] = AWAITABLE_SOURCE,
        [SHAPE_THREAD] = AWAITABLE_THREAD,
    };
    enum shape shape;
    TRY(find_shape(continuations, object, &shape));
    *kind = kinds[shape];
    return NULL;
}

struct error *task_is_pending(struct heap *heap, uint64_t task, bool *is_pending)
{
    uint64_t flags;
    TRY(library_read(heap, task, TASK_FLAGS, &flags));
    *is_pending = !(flags & COMPLETED);
    return NULL;
}

struct following {
    struct continuations *continuations;
    address_visitor *visit;
    void *context;
    unsigned depth;

    // These describe the object whose references are in hand.
    const struct heap_object *object;
    bool is_iterator;
    uint64_t callback_end; // It is the offset after the latest reference, if that is a callback.
};

static struct error *each_reference(struct following following, const struct heap_object *object,
                                    reference_visitor *visit)
{
    struct heap *heap = following.continuations->heap;
    following.object = object;
    following.callback_end = 0;
    return object_read_references(heap, object, visit, &following);
}

static struct error *follow(struct following following, uint64_t address);

static struct error *follow_element(void *context, struct reference reference)
{
    const struct following *following = context;
    return reference.kind == EDGE_STRONG ? follow(*following, reference.target) : NULL;
}

// From .NET 11 on, a delegate's target is its second field.
static uint64_t words_before_link(const struct continuations *continuations, enum shape shape)
{
    const struct dotnet_gc *gc = program_instance(heap_program(continuations->heap));
    if (shape == SHAPE_CALLBACK || shape == SHAPE_DELEGATE)
        return gc->layout.sources.version >= 11;
    return shape == SHAPE_LEADS_BY_FIFTH ? 4 : shape == SHAPE_LEADS_BY_SECOND;
}

// This recurses no deeper than DEEPEST_CONTINUATION.
static struct error *follow(struct following following, uint64_t address)
{
    struct continuations *continuations = following.continuations;
    struct heap_object object;
    enum shape shape;
    if (following.depth++ == DEEPEST_CONTINUATION)
        return NULL;
    TRY(read_shape(continuations, address, &object, &shape));
    if (shape == SHAPE_TASK || shape == SHAPE_SOURCE || shape == SHAPE_THREAD)
        return following.visit(following.context, address);
    if (shape == SHAPE_ARRAY && !map_get(&continuations->lists, address)) {
        TRY(map_put(&continuations->lists, address, continuations));
        return each_reference(following, &object, follow_element);
    }
    if (shape < SHAPE_CALLBACK)
        return NULL;
    address += DOTNET_FIRST_FIELD + words_before_link(continuations, shape) * sizeof(address);
    TRY(target_read_word(heap_target(continuations->heap), address, &address));
    return follow(following, address);
}

// A source keeps a callback and its argument side by side. An iterator keeps them after it has
// yielded, too.
static struct error *follow_argument(void *context, struct reference reference)
{
    struct following *following = context;
    struct target *target = heap_target(following->continuations->heap);
    struct heap_object object;
    enum shape shape;
    uint8_t is_complete = false;
    if (reference.kind != EDGE_STRONG)
        return NULL;
    if (reference.offset != following->callback_end) {
        TRY(read_shape(following->continuations, reference.target, &object, &shape));
        following->callback_end = shape == SHAPE_CALLBACK ? reference.offset + sizeof(uint64_t) : 0;
        return NULL;
    }
    uint64_t callback = following->object->address + reference.offset - sizeof(uint64_t);
    if (following->is_iterator)
        TRY(target_read(target, callback + ITERATOR_COMPLETED, sizeof(is_complete), &is_complete));
    return is_complete ? NULL : follow(*following, reference.target);
}

// An iterator's state machine is an object of its own, which the task's type names.
static struct error *follow_iterator(void *context, struct reference reference)
{
    struct following following = *(const struct following *)context;
    struct heap_object machine;
    enum shape shape;
    const char *name;
    const char *box;
    if (reference.kind != EDGE_STRONG)
        return NULL;
    TRY(read_shape(following.continuations, reference.target, &machine, &shape));
    if (shape != SHAPE_ITERATOR)
        return NULL;
    TRY(heap_type_name(following.continuations->heap, machine.type, &name));
    TRY(heap_type_name(following.continuations->heap, following.object->type, &box));
    following.is_iterator = true;
    return strstr(box, name) ? each_reference(following, &machine, follow_argument) : NULL;
}

struct error *awaitable_each_awaiter(struct continuations *continuations,
                                     const struct heap_object *object, address_visitor *visit,
                                     void *context)
{
    struct following following = {
        .continuations = continuations, .visit = visit, .context = context};
    enum shape shape;
    uint64_t continuation;
    map_deinit(&continuations->lists);
    TRY(find_shape(continuations, object, &shape));
    if (shape == SHAPE_SOURCE)
        return each_reference(following, object, follow_argument);
    if (shape != SHAPE_TASK)
        return NULL;
    TRY(library_read(continuations->heap, object->address, TASK_CONTINUATION, &continuation));
    return continuation ? follow(following, continuation)
                        : each_reference(following, object, follow_iterator);
}
