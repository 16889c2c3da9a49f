// Fillers are the dummy objects with which the JVM fills unused space, so that its heap can be
// walked.
#pragma once

#include "runtimes/hotspot/vm/classes.h"

// From JDK 19 on, fillers have classes of their own.
bool is_filler_class(const struct java_class *class);

// Before JDK 19, fillers are ordinary int arrays and Objects. This adds as gaps those that their
// places prove to be fillers, given the region in which a large object of G1's begins and those
// that continue it.
struct error *fillers_add_after_large_object(struct hotspot *jvm, const struct heap_region *region,
                                             struct heap_map *map) MUST_CHECK;

// This gives the heap map's `filler_note`.
const char *fillers_note(const struct hotspot *jvm);
