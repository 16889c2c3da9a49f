#include "runtimes/common/views.h"

#include <inttypes.h>

#include "runtimes/common/list_guard.h"

enum {
    MOST_WRAPPERS = 16,
    DEEPEST_TREE = 128, // No balanced tree that fits in memory is deeper.

    // A thread may have linked or unlinked an item, and not yet have counted that.
    UNCOUNTED_ITEMS = 1,
};

struct error *listing_inconsistent(const struct listing *listing, const char *how)
{
    return error_create(ERROR_CORRUPT,
                        "the collection at 0x%" PRIx64 " %s; `object --raw` shows its fields",
                        listing->collection.bits, how);
}

// Nodes that damage has joined can be reached in more ways than there are bytes in the heap.
static struct error *take_step(struct listing *listing)
{
    if (++listing->steps > heap_size(listing->heap))
        return listing_inconsistent(listing, "has more nodes than the heap can hold");
    return program_check_interrupt(heap_program(listing->heap));
}

struct error *listing_add(struct listing *listing, struct entry entry)
{
    if (!entry.value.type)
        return NULL;
    if (listing->count == listing->most)
        return listing_inconsistent(listing, "has more entries than it counts");
    listing->count++;
    if (listing->keys_only && entry.key.type)
        entry = (struct entry){.value = entry.key};
    return listing->visit ? listing->visit(listing->context, &entry) : NULL;
}

struct error *listing_read(struct listing *listing, struct value node, struct entry *entry)
{
    const struct view *view = listing->view;
    uint64_t is_there = true;
    *entry = (struct entry){0};
    if (view->needed || view->has_gaps)
        TRY(path_bits(listing->heap, node, view->needed, &is_there));
    if (!is_there)
        return NULL;
    if (view->key)
        TRY(path_value(listing->heap, node, view->key, &entry->key));
    return path_value(listing->heap, node, view->value, &entry->value);
}

struct error *listing_take(struct listing *listing, struct value node)
{
    struct entry entry;
    TRY(listing_read(listing, node, &entry));
    if (entry.value.type && listing->view->mend)
        TRY(listing->view->mend(listing, &entry));
    return listing_add(listing, entry);
}

static node_visitor *taker(const struct listing *listing)
{
    return listing->view->take ? listing->view->take : listing_take;
}

static struct error *read_own(struct listing *listing, const char *path, uint64_t *bits)
{
    return path ? path_bits(listing->heap, listing->collection, path, bits) : NULL;
}

static struct error *read_array(struct listing *listing, const char *path,
                                struct array_contents *array)
{
    return path_array(listing->heap, listing->collection, path, array);
}

struct error *listing_take_ring(struct listing *listing, const struct array_contents *array,
                                uint64_t first, uint64_t count)
{
    if (count > array->length)
        return listing_inconsistent(listing, "counts more items than its array holds");
    const struct view *view = listing->view;
    if (!listing->visit && !view->take && !view->needed && !view->has_gaps) {
        listing->count += count;
        return NULL;
    }
    for (uint64_t i = 0; i < count; i++) {
        TRY(take_step(listing));
        TRY(taker(listing)(listing, array_element(array, (first + i) % array->length)));
    }
    return NULL;
}

struct error *view_array(struct listing *listing)
{
    const struct view *view = listing->view;
    struct array_contents array;
    TRY(read_array(listing, view->from, &array));
    uint64_t count = array.length;
    uint64_t head = 0;
    uint64_t tail = 0;
    TRY(read_own(listing, view->count, &count));
    TRY(read_own(listing, view->head, &head));
    TRY(read_own(listing, view->tail, &tail));
    if (view->tail)
        count = tail - head + (tail < head ? array.length : 0);
    return listing_take_ring(listing, &array, head, count);
}

struct error *view_slots(struct listing *listing)
{
    struct array_contents array;
    TRY(read_array(listing, listing->view->from, &array));
    return listing_take_ring(listing, &array, 0, array.length);
}

struct error *view_pairs(struct listing *listing)
{
    struct array_contents array;
    TRY(read_array(listing, listing->view->from, &array));
    for (uint64_t i = 0; i + 1 < array.length; i += 2) {
        uint64_t key;
        struct entry entry = {array_element(&array, i), array_element(&array, i + 1)};
        TRY(path_bits(listing->heap, entry.key, NULL, &key));
        if (key && listing->view->mend)
            TRY(listing->view->mend(listing, &entry));
        if (key)
            TRY(listing_add(listing, entry));
    }
    return NULL;
}

struct error *view_two_arrays(struct listing *listing)
{
    struct array_contents keys;
    struct array_contents values;
    TRY(read_array(listing, listing->view->key, &keys));
    TRY(read_array(listing, listing->view->value, &values));
    uint64_t count = values.length;
    TRY(read_own(listing, listing->view->count, &count));
    if (count > keys.length || count > values.length)
        return listing_inconsistent(listing, "counts more items than its array holds");
    if (!listing->visit)
        listing->count = count;
    for (uint64_t i = 0; listing->visit && i < count; i++)
        TRY(listing_add(listing,
                        (struct entry){array_element(&keys, i), array_element(&values, i)}));
    return NULL;
}

struct error *listing_follow_chain(struct listing *listing, uint64_t first, node_visitor *visit)
{
    const struct view *view = listing->view;
    struct list_guard guard = {.items = "entries"};
    for (uint64_t node = first, next; node; node = next) {
        if (error_consume(list_guard_step(&guard, node)))
            return listing_inconsistent(listing, "has a chain without an end");
        TRY(take_step(listing));
        TRY(path_bits(listing->heap, reference_to(node), view->next, &next));
        if (next || !view->has_sentinels)
            TRY(visit(listing, reference_to(node)));
        if (view->is_ring && next == first)
            break;
    }
    return NULL;
}

struct error *view_chain(struct listing *listing)
{
    const struct view *view = listing->view;
    struct list_guard guard = {.items = "entries"};
    uint64_t first = 0;
    TRY(path_bits(listing->heap, listing->collection, view->from, &first));
    for (uint64_t earlier = first; earlier && view->previous;) {
        first = earlier;
        if (error_consume(list_guard_step(&guard, first)))
            return listing_inconsistent(listing, "has a chain without an end");
        TRY(path_bits(listing->heap, reference_to(first), view->previous, &earlier));
    }
    return listing_follow_chain(listing, first, taker(listing));
}

struct error *view_buckets(struct listing *listing)
{
    struct array_contents buckets;
    TRY(read_array(listing, listing->view->from, &buckets));
    for (uint64_t i = 0; i < buckets.length; i++) {
        uint64_t first;
        TRY(path_bits(listing->heap, array_element(&buckets, i), NULL, &first));
        TRY(listing_follow_chain(listing, first, taker(listing)));
    }
    return NULL;
}

struct error *listing_follow_tree(struct listing *listing, uint64_t root, node_visitor *visit)
{
    const struct view *view = listing->view;
    uint64_t waiting[DEEPEST_TREE];
    size_t depth = 0;
    for (uint64_t node = root; node || depth > 0;) {
        TRY(take_step(listing));
        if (!node) {
            struct value parent = reference_to(waiting[--depth]);
            TRY(visit(listing, parent));
            TRY(path_bits(listing->heap, parent, view->right, &node));
            continue;
        }
        if (depth == DEEPEST_TREE)
            return listing_inconsistent(listing, "has a tree without an end");
        waiting[depth] = node;
        TRY(path_bits(listing->heap, reference_to(node), view->left, &node));
        depth += node || !view->has_sentinels;
    }
    return NULL;
}

struct error *view_tree(struct listing *listing)
{
    uint64_t root = 0;
    TRY(read_own(listing, listing->view->from, &root));
    return listing_follow_tree(listing, root, taker(listing));
}

struct error *view_single(struct listing *listing)
{
    return listing_take(listing, listing->collection);
}

struct error *view_empty(struct listing *listing)
{
    (void)listing;
    return NULL;
}

// views_list looks through a wrapper, so this is reached only when it wraps an array.
struct error *view_wrapper(struct listing *listing)
{
    return view_slots(listing);
}

static struct error *match_view(const struct view *views, size_t count, struct heap *heap,
                                const struct heap_object *object, const struct view **found)
{
    const char *name;
    const struct object_shape *shape;
    *found = NULL;
    if (object->type->element_size)
        return NULL;
    TRY(heap_type_name(heap, object->type, &name));
    for (const struct view *view = views; view < views + count; view++) {
        if (glob_match(view->type, name)) {
            TRY(object_shape(heap, object, &shape));
            *found = shape->boxed ? NULL : view;
            break;
        }
    }
    return NULL;
}

// The listing has no view if the object is no known collection, or wraps one that is not.
static struct error *find_view(const struct view *views, size_t count, struct listing *listing,
                               struct heap_object object)
{
    for (unsigned depth = 0; depth < MOST_WRAPPERS; depth++) {
        uint64_t inner = 0;
        listing->collection = reference_to(object.address);
        TRY(match_view(views, count, listing->heap, &object, &listing->view));
        if (!listing->view || listing->view->walk != view_wrapper)
            return NULL;
        listing->keys_only |= listing->view->keys_only;
        TRY(read_own(listing, listing->view->from, &inner));
        if (!inner)
            break;
        TRY(heap_read_object(listing->heap, inner, &object));
        if (object.type->element_size)
            return NULL;
    }
    listing->view = NULL;
    return NULL;
}

// The walk of an array is as quick as its count, and checks that too.
static struct error *walk(struct listing *listing)
{
    const struct view *view = listing->view;
    uint64_t counted = 0;
    TRY(read_own(listing, view->count, &counted));
    if (counted > INT32_MAX)
        return listing_inconsistent(listing, "has a negative count");
    if (view->count && !listing->visit && view->walk != view_array) {
        listing->count = counted;
        return NULL;
    }
    listing->most = view->count ? counted + UNCOUNTED_ITEMS : UINT64_MAX;
    TRY(view->walk(listing));
    return listing->count + UNCOUNTED_ITEMS < counted
               ? listing_inconsistent(listing, "has fewer entries than it counts")
               : NULL;
}

struct error *views_list(const struct view *views, size_t view_count, struct listing listing,
                         const struct heap_object *object, struct cell *count)
{
    struct error *error = find_view(views, view_count, &listing, *object);
    if (!error && listing.view)
        error = walk(&listing);
    // Without the names of its fields it is an object like any other.
    if (error && error->code == ERROR_NOT_FOUND && !(listing.visit && listing.count > 0))
        return error_ignore(error, ERROR_NOT_FOUND);
    // A visitor that stops early has still met a collection.
    if (listing.view && (!error || error->code == ERROR_STOP))
        *count = cell_count(listing.count);
    return error;
}
