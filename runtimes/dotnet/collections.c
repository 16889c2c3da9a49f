#include "runtimes/dotnet/collections.h"

#include <inttypes.h>

#include "core/heap/object.h"

#define GENERIC "System.Collections.Generic."

// A collection that keeps its items in one array.
struct view {
    const char *type;
    const char *storage;
    const char *used;    // how many of the array's slots
    const char *removed; // how many of those are free again; may be NULL
    const char *head;    // where a ring starts; may be NULL

    // In an array of hash entries: the members that hold the item, and the link that marks it free.
    const char *key;
    const char *value;
    const char *next;
};

static const struct view views[] = {
    {GENERIC "List<*>", "_items", .used = "_size"},
    {GENERIC "Stack<*>", "_array", .used = "_size"},
    {GENERIC "Queue<*>", "_array", .used = "_size", .head = "_head"},
    {GENERIC "Dictionary<*>", "_entries", "_count", "_freeCount", .key = "key", .value = "value",
     .next = "next"},
    {GENERIC "HashSet<*>", "_entries", "_count", "_freeCount", .value = "Value", .next = "Next"},
};

// -1 ends a bucket's chain; lower links belong to the free list.
enum {
    LAST_IN_CHAIN = -1
};

struct contents {
    struct array_contents array;
    uint64_t used;
    uint64_t removed;
    uint64_t head;
};

static struct error *read_contents(struct heap *heap, const struct heap_object *object,
                                   const struct view *view, struct contents *contents)
{
    struct heap_object storage;
    TRY(object_follow(heap, object, view->storage, &storage));
    TRY(object_array(heap, &storage, &contents->array));
    TRY(object_field_bits(heap, object, view->used, &contents->used));
    if (view->removed)
        TRY(object_field_bits(heap, object, view->removed, &contents->removed));
    if (view->head)
        TRY(object_field_bits(heap, object, view->head, &contents->head));
    if (contents->used > 0 && !contents->array.element)
        return error_create(ERROR_NOT_FOUND, "the elements' type is unknown");
    if (contents->used > contents->array.length || contents->removed > contents->used)
        return error_create(ERROR_CORRUPT,
                            "the collection at 0x%" PRIx64 " counts more items than its array "
                            "holds; `object --raw` shows its fields",
                            object->address);
    struct member link;
    return view->next && contents->used > 0
               ? type_find_member(contents->array.element, view->next, &link)
               : NULL;
}

static struct error *visit_slot(struct target *target, const struct view *view, struct value slot,
                                entry_visitor *visit, void *context)
{
    struct entry entry = {.value = slot};
    if (view->next) {
        struct value link;
        uint64_t next;
        TRY(value_find_member(target, slot, view->next, &link));
        TRY(value_bits(target, link, &next));
        if ((int64_t)next < LAST_IN_CHAIN)
            return NULL;
        TRY(value_find_member(target, slot, view->value, &entry.value));
    }
    if (view->key)
        TRY(value_find_member(target, slot, view->key, &entry.key));
    return visit(context, &entry);
}

static struct error *find_view(struct heap *heap, const struct heap_object *object,
                               const struct view **result)
{
    const char *name;
    TRY(heap_type_name(heap, object->type, &name));
    *result = NULL;
    array_each (view, views) {
        if (glob_match(view->type, name))
            *result = view;
    }
    return NULL;
}

struct error *dotnet_entries(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count)
{
    (void)instance;
    const struct view *view;
    TRY(find_view(heap, object, &view));
    if (!view)
        return NULL;
    // Without the names of its fields it is an object like any other.
    struct contents contents = {0};
    struct error *error = read_contents(heap, object, view, &contents);
    if (error)
        return error_ignore(error, ERROR_NOT_FOUND);

    *count = cell_count(contents.used - contents.removed);
    for (uint64_t i = 0; visit && i < contents.used; i++) {
        struct value slot =
            array_element(&contents.array, (contents.head + i) % contents.array.length);
        TRY(visit_slot(heap->program->target, view, slot, visit, context));
    }
    return NULL;
}

bool dotnet_is_plumbing(void *instance, const char *type_name)
{
    (void)instance;
    static const char *const patterns[] = {
        "System.Collections.*",
        "System.Runtime.CompilerServices.ConditionalWeakTable<*",
        "System.Threading.Channels.*",
        "System.Threading.ThreadLocal<*",
        "System.Threading.Timer*",
        "System.Threading.CancellationTokenSource+*",
        "Microsoft.Extensions.Caching.Memory.*",
        "System.Action",
        "System.Action<*",
        "System.Func<*",
        "System.EventHandler<*",
        "*EventHandler",        // as delegates for events are called by convention
        "*+<>c__DisplayClass*", // a closure
    };
    array_each (pattern, patterns) {
        if (glob_match(*pattern, type_name))
            return true;
    }
    return false;
}
