// This file finds the objects that threads were still making when the process stopped. A thread
// takes space first and fills it in afterwards, so for a moment the space holds whatever lay there
// before.
#pragma once

#include "core/heap/walk/heap.h"

// This examines the map's allocating threads. Space that has no header yet becomes a gap, and what
// may still be changing is listed in the heap's `unfinished`. The regions must be in order.
struct error *heap_find_unfinished(struct heap *heap) MUST_CHECK;
