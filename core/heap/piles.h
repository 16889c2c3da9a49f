// Where in the dominator tree memory piles up, and of what. This is judgement, not arithmetic: the
// sizes and counts are exact, but another rule could choose other places.
#pragma once

#include "core/heap/retention.h"

struct pile {
    uint64_t retained;
    uint32_t position;      // of the collection, or the holder, or the first of the items
    uint32_t example;       // the position of an item
    struct heap_type *type; // of the items
    uint64_t count;         // of objects of that type
    uint64_t objects;       // of all types
    bool is_shared;         // no one holder retains it
    bool is_scattered;      // nor does any one object: it is all the shared items of one type
};

typedef VECTOR(struct pile) piles;

// Those of at least a hundredth of the live heap, the largest first. No two have a byte in common.
// It needs heap->retention.
struct error *heap_find_piles(struct heap *heap, piles *found) MUST_CHECK;
