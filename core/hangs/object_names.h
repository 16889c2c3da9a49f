// This file names a lock or a pool by the field that holds it, as "Shop.Bank.ledger". Where a
// library's objects lie between the two, the name goes on through them:
// "Shop.Outbox.queue.notEmpty".
#pragma once

#include "core/heap/walk/heap.h"
#include "core/threads/census.h"

struct wanted_name {
    uint64_t object;
    const char **name; // The name is left as it is if no field has the object.
};

typedef VECTOR(struct wanted_name) wanted_names;

// This walks the heap a few times, unless the program's own statics have all of the objects. The
// names last as long as the census.
struct error *heap_name_objects(struct heap *heap, struct census *census,
                                const wanted_names *wanted) MUST_CHECK;
