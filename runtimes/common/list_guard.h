// A guard ends the walk of a linked list that damage has made endless. A loop is noticed within a
// few turns of it, so a node may have been visited more than once by then. It allocates nothing.
#pragma once

#include "core/plugin.h"

struct list_guard {
    const char *items; // An error names the items so: "threads". The other members start as 0.
    uint64_t steps;
    uint64_t mark;
};

// The walk calls this with each node's address, which is not 0. It fails with ERROR_CORRUPT.
struct error *list_guard_step(struct list_guard *guard, uint64_t node) MUST_CHECK;
