// This file lists .NET's collections by content, for any runtime that can name their fields.
#pragma once

#include "core/plugin.h"

// This is the `entries` of struct objects_facet; it needs no instance.
struct error *dotnet_entries(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;

// This does the same for a multicast delegate, which uses the first slots of a list.
struct error *dotnet_list_delegates(const struct array_contents *list, uint64_t used,
                                    entry_visitor *visit, void *context, struct cell *count)
    MUST_CHECK;
