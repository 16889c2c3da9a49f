// An edge's rank says how well it explains why its target is alive. It goes by the types at its two
// ends. Both searches for paths use these, so that they find the same one.
#pragma once

#include "core/heap/walk/heap.h"

// The kinds of edge are ranked from the one that explains best.
enum edge_rank {
    RANK_PLAIN,
    RANK_PEER,    // The edge joins two objects of one type, as along a linked list.
    RANK_PASSING, // The edge leads to what serves one request.
    RANK_FOREIGN, // The edge leads to a member, such as a timer, but not from its owner.
    RANK_SOFT,    // The edge leaves a soft reference.
};

// Among the indices of types this stands for a holder, and for a type that has a higher index.
#define OTHER_NODE_TYPE UINT16_MAX

// Each array has an entry for each of those indices.
struct edge_ranks {
    struct heap *heap;
    size_t type_count; // So many of the heap's types have been learnt.
    const struct library_rule **rules;
    uint8_t *to;   // This is the rank of an edge to the type, unless the edge comes from a peer.
    bool *is_soft; // This says whether the type has a soft reference.
};

// Deinit the ranks even after a failure.
struct error *edge_ranks_init(struct edge_ranks *ranks, struct heap *heap) MUST_CHECK;
void edge_ranks_deinit(struct edge_ranks *ranks);

// This takes in the types that the heap has met since.
struct error *edge_ranks_learn(struct edge_ranks *ranks) MUST_CHECK;

// A type that no rule matches gets one without roles.
struct error *heap_type_rule(struct heap *heap, struct heap_type *type,
                             const struct library_rule **rule) MUST_CHECK;

// The type must have been named, and the rule must be a member's.
static inline bool is_part_of_members_owner(const struct heap_type *type,
                                            const struct library_rule *rule)
{
    return type->element_size == 0 && string_starts_with(type->name, rule->owner);
}

static inline bool type_has_soft_field(const struct heap_type *type)
{
    for (size_t i = 0; i < type->fields.count; i++) {
        if (type->fields.items[i].kind == EDGE_SOFT)
            return true;
    }
    return false;
}

static inline enum edge_rank rank_edge(const struct edge_ranks *ranks, uint16_t from, uint16_t to)
{
    enum edge_rank rank = ranks->to[to];
    if (UNLIKELY(from == OTHER_NODE_TYPE))
        return rank;
    if (UNLIKELY(ranks->is_soft[from]))
        return RANK_SOFT;
    if (from == to)
        return rank == RANK_PASSING ? rank : RANK_PEER;
    if (LIKELY(rank != RANK_FOREIGN))
        return rank;
    return is_part_of_members_owner(ranks->heap->types.items[from], ranks->rules[to]) ? RANK_PLAIN
                                                                                      : rank;
}
