// This file finds the objects that threads were still making when the process stopped. A thread
// takes space first and fills it in afterwards, so for a moment the space holds whatever lay there
// before.
#pragma once

#include "core/heap/walk/heap.h"

// This examines the map's allocating threads. Space that has no header yet becomes a gap, and what
// may still be changing is listed in the heap's `unfinished`. The regions must be in order.
struct error *heap_find_unfinished(struct heap *heap) MUST_CHECK;

typedef VECTOR(uint64_t) thread_words;

// Not every plugin can tell which threads are in its allocator. This lists, in order, the addresses
// among new objects that threads have in their registers and their innermost frames.
struct error *heap_list_thread_words(const struct heap *heap, thread_words *words) MUST_CHECK;

// This gives the space that one of those threads may just have taken, if that would explain why
// nothing parses at `damage`. Otherwise the range is empty.
struct address_range heap_find_taken_space(const struct heap *heap, const thread_words *words,
                                           uint64_t damage);
