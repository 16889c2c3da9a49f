// Where objects start: a bit for each aligned address, built for one run or for all, once. Free
// space is not marked.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

// The object that holds the address, indexing only its run. The object's type is NULL if the
// address is in none.
struct error *heap_locate(struct heap *heap, uint64_t address, struct heap_object *object,
                          struct partial *partial) MUST_CHECK;

// The object that starts exactly at an address that a user gave, or why there is none.
struct error *heap_object_at(struct heap *heap, uint64_t address, struct heap_object *object,
                             struct partial *partial) MUST_CHECK;

// How many 64-bit words the bits of a run take, and those of all runs.
static inline size_t run_index_words(const struct heap *heap, const struct heap_run *run)
{
    return ((run->end - run->start) >> heap->alignment_shift) / 64 + 1;
}

size_t heap_index_words(const struct heap *heap);

// The run must be indexed and hold the address.
static inline bool run_starts_object(const struct heap *heap, const struct heap_run *run,
                                     uint64_t address)
{
    uint64_t bit = (address - run->start) >> heap->alignment_shift;
    return (address & (heap->map.alignment - 1)) == 0 && (run->starts[bit / 64] >> (bit % 64) & 1);
}
