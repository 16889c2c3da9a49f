#include "runtimes/hotspot/objects/collections.h"

#include "runtimes/common/views.h"
#include "runtimes/hotspot/vm/classes.h"

#define UTIL "java.util."
#define CONCURRENT "java.util.concurrent."
#define FIXED "java.util.ImmutableCollections$"
#define WRAPPED "java.util.Collections$"

#define CHAINED_PAIRS .key = "key", .value = "value", .next = "next"
#define CHAINED_ITEMS .value = "item", .next = "next"

// Some collections have a plain Object, which a static holds, in the place of null or of nothing.
static struct error *is_marker(struct listing *listing, struct value value, const char *owner,
                               const char *name, bool *is)
{
    const struct hotspot *jvm = listing->instance;
    struct heap *heap = listing->heap;
    struct heap_object object;
    struct java_class *class;
    uint64_t address;
    *is = false;
    TRY(path_bits(heap, value, NULL, &address));
    if (!address || error_consume(heap_read_object(heap, address, &object)) ||
        object.type->id != jvm->object_class)
        return NULL;
    TRY(heap_read_object(heap, listing->collection.bits, &object));
    TRY(class_find(listing->instance, object.type->id, &class));
    if (!class->marker) {
        TRY(program_find_static(heap_program(heap), owner, name, &value));
        TRY(path_bits(heap, value, NULL, &class->marker));
    }
    *is = address == class->marker;
    return NULL;
}

static struct error *unmask_null_key(struct listing *listing, struct entry *entry)
{
    bool is_null;
    TRY(is_marker(listing, entry->key, listing->view->type, "NULL_KEY", &is_null));
    if (is_null)
        entry->key = reference_to(0);
    return NULL;
}

static struct error *walk_one_or_two(struct listing *listing)
{
    struct entry second = {0};
    uint64_t address;
    TRY(path_value(listing->heap, listing->collection, "e1", &second.value));
    TRY(path_bits(listing->heap, second.value, NULL, &address));
    // JDK 11 has null there.
    bool is_absent = !address;
    if (address)
        TRY(error_ignore(
            is_marker(listing, second.value, UTIL "ImmutableCollections", "EMPTY", &is_absent),
            ERROR_NOT_FOUND));
    TRY(view_single(listing));
    return is_absent ? NULL : listing_add(listing, second);
}

// The nodes of a bin that has become a tree are still chained.
static struct error *take_concurrent_node(struct listing *listing, struct value node)
{
    struct heap_object object;
    const char *type;
    uint64_t first;
    TRY(heap_read_object(listing->heap, node.bits, &object));
    TRY(heap_type_name(listing->heap, object.type, &type));
    if (string_ends_with(type, "$ForwardingNode"))
        return listing_inconsistent(listing, "was caught while it grew");
    if (string_ends_with(type, "$ReservationNode"))
        return NULL;
    if (!string_ends_with(type, "$TreeBin"))
        return listing_take(listing, node);
    TRY(object_field_bits(listing->heap, &object, "first", &first));
    return listing_follow_chain(listing, first, listing_take);
}

// Consumers wait in the same chain as the items, and a node that is done with may hold itself.
static struct error *take_transfer_node(struct listing *listing, struct value node)
{
    uint64_t item;
    TRY(path_bits(listing->heap, node, listing->view->value, &item));
    return item && item != node.bits ? listing_take(listing, node) : NULL;
}

// In JDK 8, the first node and those that mark a removal have a value, but no key.
static struct error *take_keyed_node(struct listing *listing, struct value node)
{
    uint64_t key;
    TRY(path_bits(listing->heap, node, listing->view->key, &key));
    return key ? listing_take(listing, node) : NULL;
}

static view_walk walk_properties;

// clang-format off
static const struct view views[] = {
    {UTIL "ArrayList", view_array, "elementData", .count = "size"},
    {UTIL "Vector", view_array, "elementData", .count = "elementCount"},
    {UTIL "Stack", view_array, "elementData", .count = "elementCount"},
    {UTIL "Arrays$ArrayList", view_array, .from = "a"},
    {UTIL "ArrayDeque", view_array, "elements", .head = "head", .tail = "tail"},
    {UTIL "PriorityQueue", view_array, "queue", .count = "size"},
    {UTIL "LinkedList", view_chain, "first", "size", CHAINED_ITEMS},
    {UTIL "HashMap", view_buckets, "table", "size", CHAINED_PAIRS},
    {UTIL "LinkedHashMap", view_chain, "head", "size", .key = "key", .value = "value",
     .next = "after"},
    {UTIL "Hashtable", view_buckets, "table", "count", CHAINED_PAIRS},
    {UTIL "WeakHashMap", view_buckets, "table", .key = "referent", .value = "value", .next = "next",
     .needed = "referent", .mend = unmask_null_key},
    {UTIL "IdentityHashMap", view_pairs, "table", "size", .mend = unmask_null_key},
    {UTIL "TreeMap", view_tree, "root", "size", .key = "key", .value = "value", .left = "left",
     .right = "right"},
    {UTIL "Properties", walk_properties, "table", CHAINED_PAIRS},
    {UTIL "HashSet", view_wrapper, "map", .keys_only = true},
    {UTIL "LinkedHashSet", view_wrapper, "map", .keys_only = true},
    {UTIL "TreeSet", view_wrapper, "m", .keys_only = true},

    {CONCURRENT "ConcurrentHashMap", view_buckets, "table", .key = "key", .value = "val",
     .next = "next", .take = take_concurrent_node},
    {CONCURRENT "ConcurrentHashMap$KeySetView", view_wrapper, "map", .keys_only = true},
    {CONCURRENT "ConcurrentSkipListMap", view_chain, "head.node", .key = "key",
     .value = "val|value", .next = "next", .needed = "val|value", .take = take_keyed_node},
    {CONCURRENT "ConcurrentSkipListSet", view_wrapper, "m", .keys_only = true},
    {CONCURRENT "CopyOnWriteArrayList", view_array, .from = "array"},
    {CONCURRENT "CopyOnWriteArraySet", view_wrapper, .from = "al"},
    {CONCURRENT "ArrayBlockingQueue", view_array, "items", "count", .head = "takeIndex"},
    {CONCURRENT "PriorityBlockingQueue", view_array, "queue", .count = "size"},
    {CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue", view_array, "queue",
     .count = "size"},
    {CONCURRENT "DelayQueue", view_wrapper, .from = "q"},
    {CONCURRENT "LinkedBlockingQueue", view_chain, "head.next", "count.value", CHAINED_ITEMS},
    {"org.apache.tomcat.util.threads.TaskQueue", view_chain, "head.next", "count.value", CHAINED_ITEMS},
    {CONCURRENT "LinkedBlockingDeque", view_chain, "first", "count", CHAINED_ITEMS},
    {CONCURRENT "ConcurrentLinkedQueue", view_chain, "head", CHAINED_ITEMS, .needed = "item"},
    {CONCURRENT "ConcurrentLinkedDeque", view_chain, "head", CHAINED_ITEMS, .needed = "item",
     .previous = "prev"},
    {CONCURRENT "LinkedTransferQueue", view_chain, "head", CHAINED_ITEMS, .needed = "isData",
     .take = take_transfer_node},

    {FIXED "ListN", view_array, .from = "elements"},
    {FIXED "SetN", view_slots, "elements", "size", .has_gaps = true},
    {FIXED "MapN", view_pairs, "table", .count = "size"},
    {FIXED "List12", walk_one_or_two, .value = "e0"},
    {FIXED "Set12", walk_one_or_two, .value = "e0"},
    {FIXED "Map1", view_single, .key = "k0", .value = "v0"},

    {WRAPPED "EmptyList", .walk = view_empty},
    {WRAPPED "EmptySet", .walk = view_empty},
    {WRAPPED "EmptyMap", .walk = view_empty},
    {WRAPPED "SingletonMap", view_single, .key = "k", .value = "v"},
    {WRAPPED "Singleton*", view_single, .value = "element"},
    {WRAPPED "SetFromMap", view_wrapper, "m", .keys_only = true},
    {WRAPPED "Unmodifiable*", view_wrapper, .from = "c|m"},
    {WRAPPED "Synchronized*", view_wrapper, .from = "c|m"},
    {WRAPPED "Checked*", view_wrapper, .from = "c|m"},
};
// clang-format on

// Properties is a Hashtable, but after JDK 8 it keeps its entries in a map of its own.
static struct error *walk_properties(struct listing *listing)
{
    struct heap_object map;
    struct cell count = {0};
    uint64_t address;
    if (error_consume(path_bits(listing->heap, listing->collection, "map", &address)))
        return view_buckets(listing);
    if (!address)
        return NULL;
    TRY(heap_read_object(listing->heap, address, &map));
    // A damaged dump could lead from one Properties to the next without end.
    if (object_is_a(listing->heap, &map, UTIL "Hashtable"))
        return listing_inconsistent(listing, "has no map");
    struct error *error = views_list(views, ARRAY_SIZE(views), *listing, &map, &count);
    listing->count = count.bits;
    return error;
}

struct error *java_entries(void *instance, struct heap *heap, const struct heap_object *object,
                           entry_visitor *visit, void *context, struct cell *count)
{
    struct listing listing = {
        .instance = instance, .heap = heap, .visit = visit, .context = context};
    return views_list(views, ARRAY_SIZE(views), listing, object, count);
}
