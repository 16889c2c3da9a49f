// This file shares the dominator tree out among suspects. A suspect claims subtrees, and has all
// that is in them but what lies under a further claim, so no two have a byte in common. Which
// subtrees go together, and under which name, is judgement; the sizes and counts are exact.
#pragma once

#include "core/heap/suspects/own_code.h"

typedef VECTOR(uint32_t) positions;

enum holder_kind {
    HOLDER_FIELD,   // The holder is a field of the program's own, a static or a local.
    HOLDER_ROOT,    // The holder is any other root, such as the finalizer queue.
    HOLDER_LIBRARY, // The holder is an object that goes by the name of its type.
};

struct holder_name {
    const char *text;
    enum holder_kind kind;

    // This is the method of the members that the holder keeps, or NULL if they have none.
    const char *callback;

    bool is_shared;    // Something else refers to the collection, or to its items.
    bool shares_items; // The items are what is shared, so emptying the collection is not enough.
};

struct suspect {
    struct holder_name holder;
    positions claims; // The claims end up sorted.
    uint64_t retained;
    uint64_t objects;
    uint64_t loaders;   // The suspect keeps so many loaders from being unloaded.
    uint64_t type_data; // Those loaders have so many bytes of type data outside the heap.
};

// A zeroed set of suspects is empty.
struct suspects {
    struct heap *heap;
    const struct graph *graph;
    struct paths *paths;
    const struct retention *retention;
    struct own_code code;
    uint64_t least; // It takes at least so many bytes to make a suspect.
    VECTOR(struct suspect *) all;
    struct map by_name;
    uint64_t *is_claimed; // This has a bit for each position.
    struct arena arena;
};

void suspects_deinit(struct suspects *suspects);

// This gives the suspect of that name, or makes it. Suspects with different keys stay apart.
struct error *suspects_find(struct suspects *suspects, const struct holder_name *name, uint32_t key,
                            struct suspect **result) MUST_CHECK;

// The first claim of a position stands.
struct error *suspect_claim(struct suspects *suspects, struct suspect *suspect, uint32_t position)
    MUST_CHECK;

static inline bool is_claimed(const struct suspects *suspects, uint32_t position)
{
    return bitmap_has(suspects->is_claimed, position);
}

// This gives the first position from `at` on that is under no claim which begins there or later.
static inline uint32_t skip_claimed(const struct suspects *suspects, uint32_t at, uint32_t end)
{
    while (at < end && UNLIKELY(is_claimed(suspects, at)))
        at = subtree_end(&suspects->retention->tree, at);
    return at;
}

// This loop takes `at` over the subtree at `top`, without what lies under further claims.
#define each_unclaimed(at, suspects, top)                                                          \
    for (uint32_t at = (top), end_ = subtree_end(&(suspects)->retention->tree, at); at < end_;     \
         at = skip_claimed(suspects, at + 1, end_))

struct subtree_size {
    uint64_t bytes;
    uint64_t objects;
};

struct subtree_size suspects_measure_unclaimed(const struct suspects *suspects, uint32_t top);

static inline uint64_t suspect_weight(const struct suspect *suspect)
{
    return suspect->retained + suspect->type_data;
}
