// This file knows the layout of objects: how to step from one to the next, and where their
// references are.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the `describe_type` and `scan` hooks of struct runtime.
struct error *objects_describe_type(void *instance, struct arena *arena, struct heap_type *type)
    MUST_CHECK;
void objects_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
                  size_t lane_count, size_t limit);

// This gives the bytes that the object at the lane's `next` occupies, if it is of this type. What
// is not readable in the lane comes from the target.
uint64_t objects_measure(const struct hotspot *jvm, const struct scan_lane *lane,
                         const struct heap_type *type);

// This gives the bytes that the array at the address occupies. It fails for any other object.
struct error *array_size(struct hotspot *jvm, uint64_t address, uint64_t *size) MUST_CHECK;
