// This file reads G1's concurrent marking, of which the JVM publishes nothing.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This says which part of a region can be read only by its marks. Dead objects there may be of
// classes that have been unloaded: in JDK 17 for good, and in later ones until they have been
// overwritten.
struct error *marking_describe_region(struct hotspot *jvm, uint64_t address, uint64_t tag,
                                      struct heap_region *region) MUST_CHECK;

// This finds the GCTracer of the marking cycles.
struct error *marking_find_tracer(struct hotspot *jvm, uint64_t *tracer) MUST_CHECK;

enum {
    MOST_BITMAPS = 2
};

// The ranges of the bitmaps that this JVM does not have stay as they are.
struct error *marking_find_bitmaps(struct hotspot *jvm, struct address_range bitmaps[MOST_BITMAPS])
    MUST_CHECK;
