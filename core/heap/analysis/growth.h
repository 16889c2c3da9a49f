// A growth says how one heap differs from an earlier one, by type or by holder. Types and holders
// are matched by their lasting names, since nothing else lasts from one run of a program to the
// next.
#pragma once

#include "core/heap/analysis/filter.h"
#include "core/heap/suspects/suspects.h"

enum moment {
    EARLIER,
    LATER,
};

struct amount {
    uint64_t count;
    uint64_t bytes;
};

struct change {
    const char *holder; // The holder is NULL when the comparison is by type.

    // Under a holder, this is the type that accumulates, or else the one that changed most.
    const char *type;

    // This is the id in the later heap, or 0 unless exactly one type there has the name.
    uint64_t type_id;

    struct amount amounts[2]; // Each moment has an amount.
    bool accumulates;         // `leaks` would give this type as its holder's.
};

// A zeroed growth is empty. It has its own copies of all names.
struct growth {
    struct map by_name;
    VECTOR(struct change *) changes;
    struct arena arena;
};

#define AUTO_GROWTH CLEANUP(growth_deinit)

void growth_deinit(struct growth *growth);

struct error *growth_add_type(struct growth *growth, enum moment moment, const char *type,
                              struct amount amount) MUST_CHECK;
struct error *growth_add_types(struct growth *growth, enum moment moment, struct heap *heap,
                               enum liveness liveness, struct partial *partial) MUST_CHECK;

// Each live object counts for its suspect, or else for the root at the start of its path.
struct error *growth_add_holders(struct growth *growth, enum moment moment, struct heap *heap,
                                 const struct code_choice *choice, struct partial *partial)
    MUST_CHECK;

// This leaves in `changes` one for each type or holder that changed, the greatest growth first.
void growth_finish(struct growth *growth);

static inline int64_t count_delta(const struct change *change)
{
    return (int64_t)(change->amounts[LATER].count - change->amounts[EARLIER].count);
}

static inline int64_t bytes_delta(const struct change *change)
{
    return (int64_t)(change->amounts[LATER].bytes - change->amounts[EARLIER].bytes);
}
