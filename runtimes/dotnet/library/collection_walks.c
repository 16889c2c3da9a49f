#include "runtimes/dotnet/library/collection_walks.h"

// This link ends a bucket's chain; lower ones belong to the free list.
enum {
    LAST_IN_CHAIN = -1
};

struct error *take_hash_entry(struct listing *listing, struct value node)
{
    uint64_t next;
    TRY(path_bits(listing->heap, node, listing->view->next, &next));
    return (int64_t)next < LAST_IN_CHAIN ? NULL : listing_take(listing, node);
}

struct error *walk_hash_entries(struct listing *listing)
{
    struct array_contents entries;
    struct member link;
    uint64_t used;
    uint64_t removed;
    TRY(path_array(listing->heap, listing->collection, listing->view->from, &entries));
    TRY(path_bits(listing->heap, listing->collection, "_count", &used));
    TRY(path_bits(listing->heap, listing->collection, "_freeCount", &removed));
    if (used > entries.length || removed > used)
        return listing_inconsistent(listing, "counts more items than its array holds");
    if (used > 0)
        TRY(type_find_member(entries.element, listing->view->next, &link));
    if (listing->visit)
        return listing_take_ring(listing, &entries, 0, used);
    listing->count = used - removed;
    return NULL;
}

struct error *drop_removed_bucket(struct listing *listing, struct entry *entry)
{
    uint64_t key;
    uint64_t buckets;
    TRY(path_bits(listing->heap, entry->key, NULL, &key));
    TRY(path_bits(listing->heap, listing->collection, listing->view->from, &buckets));
    if (key == buckets)
        *entry = (struct entry){0};
    return NULL;
}

// A ConcurrentDictionary counts its entries by lock. A bucket is a structure that holds only its
// first node.
struct error *walk_concurrent_dictionary(struct listing *listing)
{
    struct heap *heap = listing->heap;
    struct array_contents locks;
    struct array_contents buckets;
    uint64_t count = 0;
    TRY(path_array(heap, listing->collection, "_tables._countPerLock", &locks));
    TRY(path_array(heap, listing->collection, listing->view->from, &buckets));
    for (uint64_t i = 0; i < locks.length; i++) {
        uint64_t share;
        TRY(path_bits(heap, array_element(&locks, i), NULL, &share));
        count += (uint32_t)share;
    }
    if (!listing->visit)
        listing->count = count;
    // Under each lock, an entry may have been linked and not yet counted.
    listing->most = count + locks.length;
    for (uint64_t i = 0; listing->visit && i < buckets.length; i++) {
        uint64_t first;
        TRY(target_read_word(heap_target(heap), array_element(&buckets, i).address, &first));
        TRY(listing_follow_chain(listing, first, listing_take));
    }
    return NULL;
}

// A concurrent queue or bag is a chain of nodes. Each node has a ring of items, with two positions
// that may wrap around.
struct ring {
    struct array_contents slots;
    uint32_t first;
    uint32_t count;
};

static struct error *read_ring(struct heap *heap, struct value node, const char *slots,
                               const char *head, const char *tail, struct ring *ring)
{
    uint64_t first;
    uint64_t end;
    TRY(path_array(heap, node, slots, &ring->slots));
    TRY(path_bits(heap, node, head, &first));
    TRY(path_bits(heap, node, tail, &end));
    ring->first = (uint32_t)first;
    ring->count = (uint32_t)(end - first);
    return NULL;
}

static struct error *follow_rings(struct listing *listing, node_visitor *take_ring)
{
    uint64_t first;
    TRY(path_bits(listing->heap, listing->collection, listing->view->from, &first));
    return listing_follow_chain(listing, first, take_ring);
}

// A segment that takes no more items has twice its length added to its tail.
static struct error *take_queue_segment(struct listing *listing, struct value node)
{
    struct ring ring;
    TRY(read_ring(listing->heap, node, "_slots", "_headAndTail.Head", "_headAndTail.Tail", &ring));
    if (ring.count > ring.slots.length)
        ring.count -= 2 * (uint32_t)ring.slots.length;
    return listing_take_ring(listing, &ring.slots, ring.first, ring.count);
}

struct error *walk_concurrent_queue(struct listing *listing)
{
    return follow_rings(listing, take_queue_segment);
}

// A thread that takes an item may move its tail before its head for a moment.
static struct error *take_threads_share(struct listing *listing, struct value node)
{
    struct ring ring;
    TRY(read_ring(listing->heap, node, "_array", "_headIndex", "_tailIndex", &ring));
    return (int32_t)ring.count < 0
               ? NULL
               : listing_take_ring(listing, &ring.slots, ring.first, ring.count);
}

struct error *walk_concurrent_bag(struct listing *listing)
{
    return follow_rings(listing, take_threads_share);
}

static struct error *take_single_segment(struct listing *listing, struct value node)
{
    struct ring ring;
    TRY(read_ring(listing->heap, node, "_array", "_state._first", "_state._last", &ring));
    return listing_take_ring(listing, &ring.slots, ring.first,
                             ring.count & (ring.slots.length - 1));
}

struct error *walk_single_queue(struct listing *listing)
{
    return follow_rings(listing, take_single_segment);
}

static struct error *take_colliding_item(struct listing *listing, struct value node)
{
    TRY(path_value(listing->heap, node, "_key", &node));
    return listing_take(listing, node);
}

// Each node has the items of one hash code: the first, and a tree of the others.
static struct error *take_immutable_bucket(struct listing *listing, struct value node)
{
    struct value first;
    uint64_t others;
    TRY(path_value(listing->heap, node, "_value._firstValue", &first));
    TRY(path_bits(listing->heap, node, "_value._additionalElements", &others));
    TRY(listing_take(listing, first));
    return listing_follow_tree(listing, others, take_colliding_item);
}

struct error *walk_immutable_buckets(struct listing *listing)
{
    uint64_t root;
    TRY(path_bits(listing->heap, listing->collection, listing->view->from, &root));
    return listing_follow_tree(listing, root, take_immutable_bucket);
}

typedef VECTOR(struct entry) entry_vector;

static struct error *keep_entry(void *context, const struct entry *entry)
{
    return vector_push((entry_vector *)context, *entry);
}

// An ImmutableQueue is two stacks, of which the second has the latest item on top.
struct error *walk_immutable_queue(struct listing *listing)
{
    uint64_t front;
    uint64_t back;
    TRY(path_bits(listing->heap, listing->collection, "_forwards", &front));
    TRY(path_bits(listing->heap, listing->collection, "_backwards", &back));
    TRY(listing_follow_chain(listing, front, listing_take));
    AUTO_VECTOR entry_vector latest = {0};
    struct listing keeping = *listing;
    keeping.visit = keep_entry;
    keeping.context = &latest;
    TRY(listing_follow_chain(&keeping, back, listing_take));
    while (latest.count > 0)
        TRY(listing_add(listing, latest.items[--latest.count]));
    return NULL;
}
