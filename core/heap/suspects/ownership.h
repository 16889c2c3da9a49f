// Works down from a holder to the nearest field of the program's own that dominates each place
// where memory accumulates.
#pragma once

#include "core/heap/suspects/suspects.h"

// Subtrees that have one holder.
struct site {
    struct holder_name holder;
    const positions *entries;
    bool is_covered; // The entries are claimed already, or lie under a claim that is to come.
    unsigned depth;
};

// Claims for nearer holders what those have, and for the site's own holder what is left.
struct error *claim_site(struct suspects *suspects, const struct site *site) MUST_CHECK;

// The collection that has nearly all of a subtree, or else the top of that subtree.
uint32_t find_container(const struct suspects *suspects, uint32_t position);
