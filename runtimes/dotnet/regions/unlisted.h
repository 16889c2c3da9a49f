// A collection takes a region off one list before it puts it on another. The records of all regions
// are in one table, in the order of their addresses, so such a region can still be found.
#pragma once

#include "runtimes/dotnet/regions/collecting.h"

// This adds each region that has objects, but is not in the map, as one that is moving.
struct error *gc_add_unlisted_regions(struct dotnet_gc *gc, const region_origins *origins,
                                      struct heap_map *map) MUST_CHECK;
