// This file gathers a runtime's class loaders or load contexts in one list.
#pragma once

#include "core/heap/walk/heap.h"

// A zeroed list is empty.
struct loader_list {
    VECTOR(struct loader) all; // The loader with the most type data comes first.
    struct map by_address;
    struct arena arena;
};

void loader_list_deinit(struct loader_list *list);

struct error *heap_list_loaders(struct heap *heap, struct loader_list *list,
                                struct partial *partial) MUST_CHECK;

// The result is NULL if no loader has this address.
static inline const struct loader *loader_list_find(const struct loader_list *list,
                                                    uint64_t address)
{
    return map_get(&list->by_address, address);
}
