// This file finds a heap's regions by their objects, in a dump that has lost the collector's list
// of them.
#pragma once

#include "core/heap/walk/heap.h"

// This adds a region wherever objects begin near an aligned address. The region runs to the next
// one, or to the end of its mapping, so it may take in memory that the collector had emptied.
struct error *heap_salvage_regions(struct heap *heap) MUST_CHECK;
