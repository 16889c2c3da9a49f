// A trace finds the objects of a heap whose source is OBJECTS_TRACED, and sets the `marks` of its
// runs. Each strong reference of a marked object leads to another, or is in `trace_omissions`.
#pragma once

#include "core/heap/walk/heap.h"

// This does nothing if the heap needs no trace, or has had one. After a failure nothing is marked.
struct error *heap_trace(struct heap *heap) MUST_CHECK;

// This says whether a traced heap has an object at the address. Any other heap may have one
// anywhere.
bool heap_may_have_object(const struct heap *heap, uint64_t address);
