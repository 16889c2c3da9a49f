// Each live object retains itself and all that would die with it. A possible root counts only for
// objects that no certain root reaches, so a stale word cannot make a static's objects shared.
#pragma once

#include "core/heap/digraph/dominators.h"
#include "core/heap/graph/paths.h"

#define NO_TYPE UINT32_MAX

struct type_retention {
    struct heap_type *type;
    uint64_t count;
    uint64_t size;

    // The instances retain so many bytes. One that is beneath another counts once.
    uint64_t retained;
};

typedef VECTOR(struct type_retention) type_retentions;

struct retention {
    struct heap *heap;
    const struct graph *graph;
    struct paths *paths;
    struct dominator_tree tree;
    struct sums sizes; // This goes by position.

    // For each position, these have the two halves of one more than its type's index. The second
    // is NULL unless a type needs it.
    uint16_t *low_types;
    uint16_t *high_types;

    uint64_t dead_bytes;
    type_retentions by_type; // These totals cover the whole tree.
};

// The paths must outlive the result.
struct error *retention_create(struct paths *paths, struct retention **result) MUST_CHECK;
void retention_destroy(struct retention *retention);

// The result is an index in heap->types, or NO_TYPE for a holder and for the top.
static inline uint32_t type_at(const struct retention *retention, uint32_t position)
{
    uint32_t high = UNLIKELY(retention->high_types) ? retention->high_types[position] : 0;
    return (high << 16 | retention->low_types[position]) - 1;
}

static inline void set_type_at(struct retention *retention, uint32_t position, size_t type)
{
    retention->low_types[position] = (uint16_t)(type + 1);
    if (UNLIKELY(retention->high_types))
        retention->high_types[position] = (uint16_t)((type + 1) >> 16);
}

static inline uint64_t bytes_before(const struct retention *retention, uint32_t position)
{
    return sum_before(&retention->sizes, position);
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

// This says whether a child of the top is the runtime's bookkeeping or frozen, and so no part of
// any leak.
bool retention_is_permanent_at(const struct retention *retention, uint32_t position);

struct retainer {
    uint64_t retained;
    uint32_t position;

    // This is the node of the one holder that retains the object. It is NO_NODE if the object is
    // shared, or is not at the top.
    uint32_t holder;
};

typedef VECTOR(struct retainer) retainers;

// This lists the objects that the position dominates directly, the largest first. For the top,
// those are the objects that no other object dominates.
struct error *retention_list_retainers(const struct retention *retention, uint32_t position,
                                       retainers *list) MUST_CHECK;

// This sums all that is beneath a position by type, and lists the largest first.
struct error *retention_sum_by_type(const struct retention *retention, uint32_t position,
                                    type_retentions *list) MUST_CHECK;
