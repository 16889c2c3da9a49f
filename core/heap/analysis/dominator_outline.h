// An outline is the top of the dominator tree: few enough objects to put on a page, and those that
// retain the most.
#pragma once

#include "core/heap/graph/retention.h"

#define OUTLINE_TOP UINT32_MAX

// An entry is one object, or else the rest of its parent's children, summed.
struct outline_entry {
    uint32_t parent;          // This is the index of an earlier entry, or OUTLINE_TOP.
    struct retainer retainer; // For the rest, only `retained` is set.
    uint64_t objects;         // So many objects are retained.
    uint64_t rest;            // The entry sums so many children. It is 0 for one object.
};

typedef VECTOR(struct outline_entry) outline;

// An entry that has children has all of them, the largest first and the rest last.
struct error *retention_outline(const struct retention *retention, outline *entries) MUST_CHECK;
