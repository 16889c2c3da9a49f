// This header says what can be read of a heap whose collector is at work. Marking moves nothing.
// Planning writes over the ends of dead objects. Relocating gives references their new addresses,
// and only compacting moves objects, which are those of the condemned generations.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// This is what the map of the heap does not keep about one of its regions.
struct region_origin {
    uint64_t segment; // This is the address of the collector's record.
    unsigned generation;
};

// There is an origin for each region of the map, at the same index.
typedef VECTOR(struct region_origin) region_origins;

// This sets the map's state, and marks the regions that cannot be read.
struct error *gc_judge_collection(struct dotnet_gc *gc, const struct gc_activity *activity,
                                  const region_origins *origins, struct heap_map *map) MUST_CHECK;

// This makes the map say that none of it can be read.
void gc_refuse_heap(struct heap_map *map);
