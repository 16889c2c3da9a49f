// Every root of a heap: those that the runtime reports, and the possible ones on stacks.
#pragma once

#include "core/heap/walk/heap.h"

struct roots {
    VECTOR(struct root) all; // by kind, then by name (on stacks, by thread), then by object
    struct partial omissions;
    struct map names;
    struct arena arena;
};

// Fills in heap->roots.
struct error *heap_find_roots(struct heap *heap, struct partial *partial) MUST_CHECK;
void roots_destroy(struct roots *roots);

// As commands spell it: "static", "thread-static". NULL past the last kind.
const char *root_kind_name(enum root_kind kind);

// Whether it keeps its object alive by itself.
static inline bool root_holds(const struct root *root)
{
    return root->strength != EDGE_WEAK && root->strength != EDGE_DEPENDENT;
}
