// Leaks are the few places where memory accumulates, each with whom to blame and why it is alive.
#pragma once

#include "core/heap/suspects/footprint.h"
#include "core/heap/suspects/items.h"
#include "core/heap/suspects/root_count.h"

enum {
    MOST_LEAKS = 20
};

struct leak {
    const struct suspect *suspect;
    struct items items;
    struct heap_object container; // Its type is NULL if the items are in no one object.
    uint64_t containers;          // So many like it have nearly all. It is 0 if they have less.
    uint64_t item;                // This is the address of one item.

    // The path leads to the container, or else to an item.
    const struct holder *root;
    const char *root_name;
    const char *path;
    const char *steps; // This is the same path, with a line for each step and its type.
    bool is_soft;      // The path passes a soft reference, so a shortage of memory would break it.
    struct root_count roots;
};

struct leaks {
    struct suspects suspects;
    struct code_choice choice;
    VECTOR(struct leak) all; // The largest leak comes first.
    size_t count;            // The count includes the leaks beyond MOST_LEAKS.
    struct footprint footprint;
    struct partial omissions;
};

// The retention must outlive the result.
struct error *leaks_create(const struct retention *retention, const struct code_choice *choice,
                           struct leaks **result) MUST_CHECK;
void leaks_destroy(struct leaks *leaks);

bool leaks_have_choice(const struct leaks *leaks, const struct code_choice *choice);

// This gives the listed suspect that claims the subtree at this position, or NULL.
const struct suspect *leaks_find_claimant(const struct leaks *leaks, uint32_t position);

// This gives the position of the claim that retains the most.
uint32_t suspect_largest_claim(const struct retention *retention, const struct suspect *suspect);
