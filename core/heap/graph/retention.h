// What each live object retains: itself and all that would die with it. A possible root counts only
// for objects that no certain root reaches, so a stale word cannot make a static's objects shared.
#pragma once

#include "core/heap/graph/dominators.h"
#include "core/heap/graph/paths.h"

enum {
    WEIGHT_BITS = 42,
    NO_TYPE = (1 << (64 - WEIGHT_BITS)) - 1,
};

struct type_retention {
    struct heap_type *type;
    uint64_t count;
    uint64_t size;
    uint64_t retained; // by its instances, where one that is beneath another counts once
};

typedef VECTOR(struct type_retention) type_retentions;

// One word, since there is one for each live object.
struct weight {
    uint64_t bytes_before : WEIGHT_BITS; // so that any range of positions is one subtraction
    uint64_t type : 64 - WEIGHT_BITS;
};

struct retention {
    struct heap *heap;
    const struct graph *graph;
    struct paths *paths;
    struct dominator_tree tree;
    struct weight *weights; // by position, and one more
    uint64_t dead_bytes;
    type_retentions by_type; // of the whole tree
};

// The paths must outlive the result.
struct error *retention_create(struct paths *paths, struct retention **result) MUST_CHECK;
void retention_destroy(struct retention *retention);

// An index in heap->types; NO_TYPE for a holder and the top.
static inline uint32_t type_at(const struct retention *retention, uint32_t position)
{
    return retention->weights[position].type;
}

static inline uint64_t bytes_before(const struct retention *retention, uint32_t position)
{
    return retention->weights[position].bytes_before;
}

static inline uint64_t retained_at(const struct retention *retention, uint32_t position)
{
    return bytes_before(retention, subtree_end(&retention->tree, position)) -
           bytes_before(retention, position);
}

static inline uint64_t size_at(const struct retention *retention, uint32_t position)
{
    return bytes_before(retention, position + 1) - bytes_before(retention, position);
}

// Whether a child of the top is the runtime's bookkeeping or frozen, and so no part of any leak.
bool retention_is_permanent_at(const struct retention *retention, uint32_t position);

struct retainer {
    uint64_t retained;
    uint32_t position;
    uint32_t holder; // the node of the one holder that retains it; NO_NODE if shared or not at top
};

typedef VECTOR(struct retainer) retainers;

// The objects that this position dominates directly, the largest first. For the top, those that no
// other object dominates.
struct error *retention_list_retainers(const struct retention *retention, uint32_t position,
                                       retainers *list) MUST_CHECK;

// All that is beneath a position, by type, the largest first.
struct error *retention_sum_by_type(const struct retention *retention, uint32_t position,
                                    type_retentions *list) MUST_CHECK;
