// Objects that threads were still making when the process stopped. A thread takes space first and
// fills it in afterwards, so for a moment the space holds whatever lay there before.
#pragma once

#include "core/heap/walk/heap.h"

// Examines the map's allocating threads. Space that has no header yet becomes a gap, and what may
// still be changing is listed in the heap's `unfinished`. The regions must be in order.
struct error *heap_find_unfinished(struct heap *heap) MUST_CHECK;

// Whether what looks like damage at this address may only be an object that is being made.
bool heap_is_unfinished(const struct heap *heap, uint64_t address);

// Whether the bytes are the end of a buffer's used part, and still as clean as its unused part. A
// runtime that clears its buffers leaves them so until it has written the new object's header.
bool heap_awaits_header(const struct heap *heap, struct address_range bytes);
