// Hints find the run of an address without a search, by the last one that was found near it. Zeroed
// hints are ready, and are for one thread.
#pragma once

#include "core/heap/walk/heap.h"

enum {
    RUN_HINTS = 1 << 13,
    RUN_HINT_SHIFT = 20,
};

struct run_hints {
    const struct heap_run *runs[RUN_HINTS];
};

// The result is NULL if the address is in no run.
static inline const struct heap_run *run_hints_find(struct run_hints *hints,
                                                    const struct heap *heap, uint64_t address)
{
    const struct heap_run **hint = &hints->runs[(address >> RUN_HINT_SHIFT) % RUN_HINTS];
    if (UNLIKELY(!*hint || address - (*hint)->start >= (*hint)->end - (*hint)->start))
        *hint = vector_find_range(&heap->runs, address);
    return *hint;
}
