// A storage allocates the arrays that grow with the heap. They are in memory while there is some to
// spare, and after that in unlinked temporary files, which the kernel can write out instead of
// killing coredig.
//
// COREDIG_MEMORY, in bytes, replaces the estimate of what can be spared. The files go in TMPDIR, or
// else in /var/tmp, since /tmp is often memory itself.
#pragma once

#include "core/base/error.h"

// A zeroed storage is ready. It must outlive its arrays, and is for one thread.
struct storage {
    bool measured;
    uint64_t memory_left;
    bool is_short; // Not all will fit in memory, so work should avoid random access.

    // When it is short, most of the memory is kept for the arrays in focus.
    uint64_t focus_left;
    void *focused[2];
};

// The caller says how many bytes are about to be needed. If that is too much, only small arrays
// stay in memory, since the kernel could not take a large one back while another is in use.
// This fails if the disk has too little room for the rest.
struct error *storage_expect(struct storage *storage, uint64_t bytes) MUST_CHECK;

// These two arrays, either of which may be NULL, are about to be used at random. If memory is short
// they are brought into it, as far as they fit, and the earlier ones go back to files. Their
// addresses stay the same.
struct error *storage_focus(struct storage *storage, void *first, void *second) MUST_CHECK;

// All of the array is about to be written by one thread. Fresh memory is slow to come by, so if
// there are more workers than one, another thread has the kernel provide it meanwhile.
void storage_warm(void *array, unsigned workers);

// This says whether an array of this size would be in memory.
bool storage_has_room(struct storage *storage, uint64_t bytes);

// `result` is the address of a pointer. The array is zeroed.
struct error *storage_allocate(struct storage *storage, uint64_t count, size_t item_size,
                               void *result) MUST_CHECK;
void storage_free(void *array);

// An array in a file begins so far after a multiple of STORAGE_ALIGNMENT.
#define STORAGE_ALIGNMENT (64 * KIB)
#define STORAGE_GAP 64

// This makes an array of a part of a file, which must be there. Changes to it do not reach the
// file.
struct error *storage_map(int file, uint64_t offset, uint64_t size, void *result) MUST_CHECK;

#define storage_new(storage, count, result)                                                        \
    storage_allocate(storage, count, sizeof(**(result)), result)

static inline void storage_free_indirect(void *pointer_to_array)
{
    storage_free(*(void **)pointer_to_array);
}

#define AUTO_STORED CLEANUP(storage_free_indirect)
