#include "runtimes/dotnet/collections.h"

#include <inttypes.h>

#include "core/heap/object.h"
#include "runtimes/common/follow.h"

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
    TRY(follow_to_array(heap, object, view->storage, &contents->array));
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

// A ConcurrentDictionary counts its entries by lock, and chains them from an array of buckets.
static struct error *read_concurrent_array(struct heap *heap, const struct heap_object *dictionary,
                                           const char *name, struct array_contents *array)
{
    struct heap_object tables;
    TRY(object_follow(heap, dictionary, "_tables", &tables));
    if (!tables.type)
        return error_create(ERROR_NOT_FOUND, "the dictionary is still being constructed");
    TRY(follow_to_array(heap, &tables, name, array));
    return array->element ? NULL : error_create(ERROR_NOT_FOUND, "the elements' type is unknown");
}

// `most` bounds what damage could make endless.
static struct error *visit_chain(struct heap *heap, uint64_t address, uint64_t *most,
                                 entry_visitor *visit, void *context)
{
    while (address) {
        struct heap_object node;
        struct entry entry;
        if ((*most)-- == 0)
            return error_create(ERROR_CORRUPT, "the dictionary has more entries than it counts; "
                                               "`object --raw` shows its fields");
        TRY(heap_read_object(heap, address, &node));
        TRY(object_field(heap, &node, "_key", &entry.key));
        TRY(object_field(heap, &node, "_value", &entry.value));
        TRY(visit(context, &entry));
        TRY(object_field_bits(heap, &node, "_next", &address));
    }
    return NULL;
}

static struct error *concurrent_entries(struct heap *heap, const struct heap_object *object,
                                        entry_visitor *visit, void *context, struct cell *count)
{
    struct target *target = heap->program->target;
    struct array_contents locks = {0};
    struct array_contents buckets = {0};
    struct error *error = read_concurrent_array(heap, object, "_countPerLock", &locks);
    if (!error)
        error = read_concurrent_array(heap, object, "_buckets", &buckets);
    if (error)
        return error_ignore(error, ERROR_NOT_FOUND);

    *count = cell_count(0);
    for (uint64_t i = 0; i < locks.length; i++) {
        uint64_t share;
        TRY(value_bits(target, array_element(&locks, i), &share));
        count->bits += (uint32_t)share;
    }
    // Under each lock, an entry may have been linked and not yet counted.
    uint64_t most = min_u64(count->bits + locks.length, heap->size);
    for (uint64_t i = 0; visit && i < buckets.length; i++) {
        uint64_t first;
        TRY(target_read_word(target, array_element(&buckets, i).address, &first));
        TRY(visit_chain(heap, first, &most, visit, context));
    }
    return NULL;
}

static const struct view *find_view(const char *type_name)
{
    array_each (view, views) {
        if (glob_match(view->type, type_name))
            return view;
    }
    return NULL;
}

struct error *dotnet_entries(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count)
{
    (void)instance;
    const char *name;
    TRY(heap_type_name(heap, object->type, &name));
    if (glob_match("System.Collections.Concurrent.ConcurrentDictionary<*>", name))
        return concurrent_entries(heap, object, visit, context, count);
    const struct view *view = find_view(name);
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
