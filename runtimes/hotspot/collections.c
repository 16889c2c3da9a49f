#include "runtimes/hotspot/collections.h"

#include <inttypes.h>

#include "core/heap/object.h"
#include "runtimes/common/follow.h"
#include "runtimes/common/list_guard.h"

struct listing {
    struct heap *heap;
    entry_visitor *visit; // may be NULL
    void *context;
    const char *value_field;
    uint64_t count;
};

static struct error *inconsistent(const struct heap_object *object, const char *how)
{
    return error_create(ERROR_CORRUPT,
                        "the collection at 0x%" PRIx64 " %s; `object --raw` shows its fields",
                        object->address, how);
}

static struct error *list_items(struct listing *listing, const struct heap_object *list)
{
    struct array_contents array;
    TRY(follow_to_array(listing->heap, list, "elementData", &array));
    TRY(object_field_bits(listing->heap, list, "size", &listing->count));
    if (listing->count > (array.element ? array.length : 0))
        return inconsistent(list, "counts more items than its array holds");
    for (uint64_t i = 0; listing->visit && i < listing->count; i++)
        TRY(listing->visit(listing->context, &(struct entry){.value = array_element(&array, i)}));
    return NULL;
}

// The nodes of a bin that has become a tree are still chained.
static struct error *list_bin(struct listing *listing, const struct heap_object *map,
                              uint64_t address)
{
    struct heap *heap = listing->heap;
    struct list_guard guard = {.items = "entries"};
    while (address) {
        struct heap_object node;
        struct entry entry;
        const char *type;
        TRY(heap_read_object(heap, address, &node));
        TRY(heap_type_name(heap, node.type, &type));
        if (ends_with(type, "$ForwardingNode"))
            return inconsistent(map, "was caught while it grew");
        if (failed(list_guard_step(&guard, address)))
            return inconsistent(map, "has a chain without an end");
        bool is_tree = ends_with(type, "$TreeBin");
        TRY(object_field_bits(heap, &node, is_tree ? "first" : "next", &address));
        if (is_tree || ends_with(type, "$ReservationNode"))
            continue;
        listing->count++;
        TRY(object_field(heap, &node, "key", &entry.key));
        TRY(object_field(heap, &node, listing->value_field, &entry.value));
        if (listing->visit)
            TRY(listing->visit(listing->context, &entry));
    }
    return NULL;
}

static struct error *list_bins(struct listing *listing, const struct heap_object *map)
{
    struct array_contents table;
    TRY(follow_to_array(listing->heap, map, "table", &table));
    for (uint64_t i = 0; table.element && i < table.length; i++) {
        uint64_t first;
        TRY(value_bits(listing->heap->program->target, array_element(&table, i), &first));
        TRY(list_bin(listing, map, first));
    }
    return NULL;
}

struct error *java_entries(void *instance, struct heap *heap, const struct heap_object *object,
                           entry_visitor *visit, void *context, struct cell *count)
{
    (void)instance;
    const char *name;
    TRY(heap_type_name(heap, object->type, &name));
    bool is_concurrent = equal(name, "java.util.concurrent.ConcurrentHashMap");
    bool is_map = equal(name, "java.util.HashMap") || equal(name, "java.util.LinkedHashMap");
    struct listing listing = {heap, visit, context, is_concurrent ? "val" : "value", 0};
    bool is_list = equal(name, "java.util.ArrayList");
    if (!is_list && !is_map && !is_concurrent)
        return NULL;
    // It is known to be a collection even if the visitor stops early.
    *count = cell_count(0);
    if (is_list)
        TRY(list_items(&listing, object));
    else if (is_map && !visit)
        TRY(object_field_bits(heap, object, "size", &listing.count));
    else
        TRY(list_bins(&listing, object));
    *count = cell_count(listing.count);
    return NULL;
}
