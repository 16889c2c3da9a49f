// These hooks describe the image of an HPROF file as a heap.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

struct error *dump_map_heap(void *instance, struct heap_map *map) MUST_CHECK;
struct error *dump_describe_type(void *instance, struct arena *arena, struct heap_type *type)
    MUST_CHECK;
void dump_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
               size_t lane_count, size_t limit);
struct error *dump_count_objects(void *instance, count_visitor *visit, void *context) MUST_CHECK;
