// This file works down from a holder to the nearest field of the program's own that dominates each
// place where memory accumulates.
#pragma once

#include "core/heap/suspects/suspects.h"

enum {
    DEEPEST_SITE = 32,
    NEARLY_ALL = 80, // The share is in per cent.
};

// A site is a set of subtrees that have one holder.
struct site {
    struct holder_name holder;
    const positions *entries;
    bool is_covered; // The entries are claimed already, or lie under a claim that is to come.
    unsigned depth;
};

// This claims for nearer holders what those have, and for the site's own holder what is left.
struct error *claim_site(struct suspects *suspects, const struct site *site) MUST_CHECK;

static inline bool is_nearly_all(uint64_t part, uint64_t whole)
{
    return part * 100 >= whole * NEARLY_ALL;
}
