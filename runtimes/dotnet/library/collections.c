#include "runtimes/dotnet/library/collections.h"

#include "runtimes/dotnet/library/collection_walks.h"

#define GENERIC "System.Collections.Generic."
#define CONCURRENT "System.Collections.Concurrent."
#define IMMUTABLE "System.Collections.Immutable.Immutable"
#define FROZEN "System.Collections.Frozen."
#define MODEL "System.Collections.ObjectModel."
#define CHANNELS "System.Threading.Channels."

#define IMMUTABLE_TREE .left = "_left", .right = "_right", .has_sentinels = true

// clang-format off
static const struct view views[] = {
    {GENERIC "List<*>", view_array, "_items", .count = "_size"},
    {GENERIC "Stack<*>", view_array, "_array", .count = "_size"},
    {GENERIC "Queue<*>", view_array, "_array", "_size", .head = "_head"},
    {GENERIC "Deque<*>", view_array, "_array", "_size", .head = "_head"},
    {GENERIC "PriorityQueue<*>", view_array, "_nodes", "_size", .value = "Item1"},
    {GENERIC "Dictionary<*>", walk_hash_entries, "_entries", .key = "key", .value = "value",
     .next = "next", .take = take_hash_entry},
    {GENERIC "HashSet<*>", walk_hash_entries, "_entries", .value = "Value", .next = "Next",
     .take = take_hash_entry},
    {GENERIC "OrderedDictionary<*>", view_array, "_entries", "_count", .key = "Key",
     .value = "Value"},
    {GENERIC "LinkedList<*>", view_chain, "head", "count", .value = "item", .next = "next",
     .is_ring = true},
    {GENERIC "SortedSet<*>", view_tree, "root", "count", .value = "Item", .left = "Left",
     .right = "Right"},
    {GENERIC "SortedDictionary<*>", view_tree, "_set.root", "_set.count", .key = "Item.key",
     .value = "Item.value", .left = "Left", .right = "Right"},
    {GENERIC "SortedList<*>", view_two_arrays, .count = "_size", .key = "keys", .value = "values"},

    {"System.Collections.ArrayList", view_array, "_items", .count = "_size"},
    {"System.Collections.Hashtable", view_slots, "_buckets", "_count", .key = "key", .value = "val",
     .needed = "key", .mend = drop_removed_bucket},
    {"System.Collections.Hashtable+SyncHashtable", view_wrapper, .from = "_table"},
    {MODEL "ReadOnlyCollection<*>", view_wrapper, .from = "list"},
    {MODEL "ReadOnlyDictionary<*>", view_wrapper, .from = "m_dictionary"},
    {MODEL "ReadOnlySet<*>", view_wrapper, .from = "_set"},
    {MODEL "Collection<*>", view_wrapper, .from = "items"},
    {MODEL "ObservableCollection<*>", view_wrapper, .from = "items"},

    {CONCURRENT "ConcurrentDictionary<*>", walk_concurrent_dictionary, "_tables._buckets",
     .key = "_key", .value = "_value", .next = "_next"},
    {CONCURRENT "ConcurrentQueue<*>", walk_concurrent_queue, "_head", .value = "Item",
     .next = "_nextSegment"},
    {CONCURRENT "ConcurrentStack<*>", view_chain, "_head", .value = "_value", .next = "_next"},
    {CONCURRENT "ConcurrentBag<*>", walk_concurrent_bag, "_workStealingQueues",
     .next = "_nextQueue"},
    {CONCURRENT "SingleProducerSingleConsumerQueue<*>", walk_single_queue, "_head",
     .next = "_next"},
    {CONCURRENT "BlockingCollection<*>", view_wrapper, .from = "_collection"},
    {CHANNELS "*Channel<*>", view_wrapper, .from = "_items"},
    {CHANNELS "*Channel<*>+*ChannelReader", view_wrapper, .from = "_parent"},
    {CHANNELS "*Channel<*>+*ChannelWriter", view_wrapper, .from = "_parent"},

    {IMMUTABLE "List<*>", view_tree, "_root", "_root._count", .value = "_key", IMMUTABLE_TREE},
    {IMMUTABLE "SortedSet<*>", view_tree, "_root", "_root._count", .value = "_key", IMMUTABLE_TREE},
    {IMMUTABLE "SortedDictionary<*>", view_tree, "_root", "_count", .key = "_key",
     .value = "_value", IMMUTABLE_TREE},
    {IMMUTABLE "HashSet<*>", walk_immutable_buckets, "_root", "_count", IMMUTABLE_TREE},
    {IMMUTABLE "Dictionary<*>", walk_immutable_buckets, "_root", "_count", .key = "key",
     .value = "value", IMMUTABLE_TREE},
    {IMMUTABLE "Stack<*>", view_chain, .value = "_head", .next = "_tail", .has_sentinels = true},
    {IMMUTABLE "Queue<*>", walk_immutable_queue, .value = "_head", .next = "_tail",
     .has_sentinels = true},

    {FROZEN "EmptyFrozen*", .walk = view_empty},
    {FROZEN "*FrozenDictionary*", view_two_arrays, .key = "_keys|_hashTable.HashCodes",
     .value = "_values"},
    {FROZEN "*FrozenSet*", view_array, .from = "_items|_hashTable.HashCodes"},
};
// clang-format on

struct error *dotnet_entries(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count)
{
    struct listing listing = {
        .instance = instance, .heap = heap, .visit = visit, .context = context};
    return views_list(views, ARRAY_SIZE(views), listing, object, count);
}

struct error *dotnet_list_delegates(const struct array_contents *list, uint64_t used,
                                    entry_visitor *visit, void *context, struct cell *count)
{
    if (used > list->length)
        return error_create(ERROR_CORRUPT, "a delegate counts more methods than its array holds; "
                                           "`object --raw` shows its fields");
    *count = cell_count(used);
    for (uint64_t i = 0; visit && i < used; i++) {
        struct entry entry = {.value = value_at(&type_object, list->address + i * list->stride)};
        TRY(visit(context, &entry));
    }
    return NULL;
}
