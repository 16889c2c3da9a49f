// This header says where the objects are: in the regions or segments of each generation, as far as
// a collection that is under way lets them be read.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// This fills in all of the map but its regions and its state.
void gc_describe_heap(struct heap_map *map);

// The threads' allocation contexts are the plugin's to add.
typedef struct error *context_adder(void *instance, struct heap_map *map);
struct error *gc_map_heap(struct dotnet_gc *gc, context_adder *add_contexts, struct heap_map *map)
    MUST_CHECK;
struct error *gc_add_allocation_context(struct dotnet_gc *gc, uint64_t context,
                                        struct heap_map *map) MUST_CHECK;
