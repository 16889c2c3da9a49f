// These functions list collections by their contents. A plugin describes each of its library's
// collections as a row that names a walk and the fields for it. Every walk is bounded, and none
// recurses. A collection that is inconsistent is an error, and never a shorter list.
#pragma once

#include "runtimes/common/field_path.h"

struct listing;

typedef struct error *view_walk(struct listing *listing);
typedef struct error *node_visitor(struct listing *listing, struct value node);

// A view's strings are paths to fields, but for `type`. Each walk says which of them it needs.
struct view {
    const char *type; // This is a glob.
    view_walk *walk;
    const char *from;  // It leads to the array, the first node, or the collection that is wrapped.
    const char *count; // Without it, the items are walked to be counted.

    // These lead from a slot or a node. Without `value`, the slot is the item itself.
    const char *key;
    const char *value;
    const char *needed; // There is no item where this is null or 0.
    const char *next;
    const char *previous;
    const char *left;
    const char *right;

    // These say where a ring starts and ends.
    const char *head;
    const char *tail;

    bool has_gaps;      // A slot that is null has no item.
    bool is_ring;       // The last node leads to the first.
    bool has_sentinels; // A node without `left`, or in a chain without `next`, has no item.
    bool keys_only;     // This is a set that wraps a map.

    node_visitor *take; // It stands in for listing_take.

    // It may change an entry of a node or a pair before that is added.
    struct error *(*mend)(struct listing *listing, struct entry *entry);
};

struct listing {
    void *instance;
    struct heap *heap;
    entry_visitor *visit; // It is NULL when only the count is wanted.
    void *context;

    // views_list keeps the rest.
    const struct view *view;
    struct value collection;
    bool keys_only;
    uint64_t count;
    uint64_t steps;
    uint64_t most;
};

// This does what the `entries` hook of struct objects_facet does, by the first row that matches.
struct error *views_list(const struct view *views, size_t view_count, struct listing listing,
                         const struct heap_object *object, struct cell *count) MUST_CHECK;

// The collection has the items of the one at `from`, or of the array there.
view_walk view_wrapper;

// The items are in the array at `from`. They are the first `count` from `head` on, or those up to
// `tail`, or else all.
view_walk view_array;

// Any slot of the array at `from` may have an item.
view_walk view_slots;

// Keys and values take turns in the array at `from`.
view_walk view_pairs;

// `key` and `value` lead from the collection to an array each.
view_walk view_two_arrays;

// The nodes follow by `next` from `from`, which `previous` may rewind.
view_walk view_chain;

// Each slot of the array at `from` starts a chain.
view_walk view_buckets;

// The nodes hang by `left` and `right` from `from`, and come in order.
view_walk view_tree;

// The collection is its own only node.
view_walk view_single;
view_walk view_empty;

// The rest is for a plugin's own walks.

// This reads a node's entry by the view's paths. The value's type is NULL if it has none.
struct error *listing_read(struct listing *listing, struct value node, struct entry *entry)
    MUST_CHECK;
struct error *listing_add(struct listing *listing, struct entry entry) MUST_CHECK;

// This reads a node's entry and adds it.
node_visitor listing_take;

// This takes `count` slots from `first` on, around the array's end.
struct error *listing_take_ring(struct listing *listing, const struct array_contents *array,
                                uint64_t first, uint64_t count) MUST_CHECK;

// These visit each node, by the view's links.
struct error *listing_follow_chain(struct listing *listing, uint64_t first, node_visitor *visit)
    MUST_CHECK;
struct error *listing_follow_tree(struct listing *listing, uint64_t root, node_visitor *visit)
    MUST_CHECK;

struct error *listing_inconsistent(const struct listing *listing, const char *how) MUST_CHECK;
