// This file measures the regions of eden that G1 is still filling. G1 adds them to its totals only
// when it is done.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This gives the bytes in use in those regions.
struct error *g1_allocator_measure(struct hotspot *jvm, uint64_t *used) MUST_CHECK;
