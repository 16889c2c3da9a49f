// The regions of eden that G1 is still filling. It adds them to its totals only when it is done.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// The bytes in use in them.
struct error *g1_allocator_measure(struct hotspot *jvm, uint64_t *used) MUST_CHECK;
