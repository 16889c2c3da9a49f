// The layout of objects: how to step from one to the next, and where their references are.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// Members of struct runtime.
struct error *objects_describe_type(void *instance, struct arena *arena, struct heap_type *type)
    MUST_CHECK;
void objects_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
                  size_t lane_count, size_t limit);

// The bytes that the array at this address occupies. Fails for any other object.
struct error *array_size(struct hotspot *jvm, uint64_t address, uint64_t *size) MUST_CHECK;
