// This file finds where the objects are, under G1, Parallel and Serial.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

static inline bool spaces_are_known(const struct hotspot *jvm)
{
    return jvm->collector == COLLECTOR_G1 || jvm->collector == COLLECTOR_PARALLEL ||
           jvm->collector == COLLECTOR_SERIAL;
}

// This gives the bytes in use in each generation.
struct error *spaces_measure(struct hotspot *jvm, struct cell *young, struct cell *old) MUST_CHECK;

// This gives the least range that holds eden and both spaces for survivors, but not under G1.
struct error *spaces_find_young(struct hotspot *jvm, struct address_range *young) MUST_CHECK;

// This gives the address of G1's G1HeapRegionTable.
struct error *spaces_find_g1_table(struct hotspot *jvm, uint64_t *table) MUST_CHECK;

// These are the hooks `map_heap` of struct runtime and `is_collecting` of struct live_facet.
struct error *spaces_map_heap(void *instance, struct heap_map *map) MUST_CHECK;
struct error *spaces_is_collecting(void *instance, bool *collecting) MUST_CHECK;
