// How a plugin says what a process's memory is for.
#pragma once

#include "core/base/ranges.h"

enum memory_owner {
    OWNER_OBJECTS,
    OWNER_HEAP_FREE,
    OWNER_HEAP, // objects and free space together, where the heap cannot be walked
    OWNER_COLLECTOR,
    OWNER_TYPES,
    OWNER_CODE,
    OWNER_STACKS,
    OWNER_DIRECT_BUFFERS,
    OWNER_MALLOC_USED,
    OWNER_MALLOC_FREE,
    OWNER_FILES,
    OWNER_UNEXPLAINED,
    OWNER_COUNT,
};

// The range may take in addresses that are only reserved. All that the collector has reserved for
// objects is claimed as OWNER_HEAP, which core divides.
struct memory_claim {
    struct address_range range;
    enum memory_owner owner;
    const char *part; // as "card table"; may be NULL
};

typedef struct error *claim_visitor(void *context, const struct memory_claim *claim);
