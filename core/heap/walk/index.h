// The index says where objects start, with a bit for each aligned address. It is built once, for
// one run or for all. Free space is not marked.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

// This finds the object that holds the address, and indexes only its run. The object's type is NULL
// if the address is in none.
struct error *heap_locate(struct heap *heap, uint64_t address, struct heap_object *object,
                          struct partial *partial) MUST_CHECK;

// This reads the object that starts exactly at an address that a user gave, or says why there is
// none.
struct error *heap_object_at(struct heap *heap, uint64_t address, struct heap_object *object,
                             struct partial *partial) MUST_CHECK;

// These two count the 64-bit words that the index takes for one run, and for all runs.
static inline size_t run_index_words(const struct heap *heap, const struct heap_run *run)
{
    return ((run->end - run->start) >> heap->alignment_shift) / 64 + 1;
}

size_t heap_index_words(const struct heap *heap);

// This takes the `starts` of all runs from an earlier run of coredig, as an array of a storage.
void heap_adopt_index(struct heap *heap, uint64_t *starts);

// In these two, `bits` is the run's `starts` or its `marks`, and the run must hold the address.
static inline bool run_has_bit(const struct heap *heap, const struct heap_run *run,
                               const uint64_t *bits, uint64_t address)
{
    uint64_t bit = (address - run->start) >> heap->alignment_shift;
    return (address & (heap->map.alignment - 1)) == 0 && (bits[bit / 64] >> (bit % 64) & 1);
}

// This gives the last address up to this one that has its bit set, or 0 if there is none.
uint64_t run_bit_before(const struct heap *heap, const struct heap_run *run, const uint64_t *bits,
                        uint64_t address);

// The run must be indexed and hold the address.
static inline bool run_starts_object(const struct heap *heap, const struct heap_run *run,
                                     uint64_t address)
{
    return run_has_bit(heap, run, run->starts, address);
}
