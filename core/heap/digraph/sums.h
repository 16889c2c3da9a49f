// These are the running sums of an array of amounts, in little more than two bytes each. A sum is
// that of the amounts before its index, so a range's total is one subtraction.
#pragma once

#include <pthread.h>

#include "core/base/vector.h"
#include "core/heap/walk/storage.h"

enum {
    SUMS_IN_BLOCK = 32
};

// A base with this bit is where its block's sums begin in `wide`.
#define WIDE_BLOCK (UINT64_C(1) << 63)

struct sums {
    uint64_t count; // This counts the amounts. There is one more sum.
    uint64_t *bases;
    uint16_t *offsets; // Each is from the base of its block.
    uint64_t *wide;
    uint64_t wide_count;
};

static inline uint64_t sum_before(const struct sums *sums, uint64_t index)
{
    uint64_t base = sums->bases[index / SUMS_IN_BLOCK];
    return LIKELY(!(base & WIDE_BLOCK)) ? base + sums->offsets[index]
                                        : sums->wide[base - WIDE_BLOCK + index % SUMS_IN_BLOCK];
}

// Without the attribute gcc takes a function that only prefetches for one that does nothing.
#define PREFETCHER __attribute__((always_inline)) static inline void

PREFETCHER sums_prefetch(const struct sums *sums, uint64_t index)
{
    __builtin_prefetch(&sums->bases[index / SUMS_IN_BLOCK]);
    __builtin_prefetch(&sums->offsets[index]);
}

static inline uint64_t sums_block_count(const struct sums *sums)
{
    return sums->count / SUMS_IN_BLOCK + 1;
}

// This adds one to the last amount.
void sums_raise_last(struct sums *sums);

void sums_deinit(struct sums *sums);

// This takes the amounts, which are 0 at first. Several threads may give those of different
// indices.
struct amounts {
    uint64_t count;
    uint16_t *small;
    VECTOR(struct large_amount {
        uint64_t index; // The index comes first, as the key.
        uint64_t amount;
    }) large;
    pthread_mutex_t lock;
};

// Deinit the amounts even after a failure.
struct error *amounts_init(struct amounts *amounts, struct storage *storage, uint64_t count)
    MUST_CHECK;
void amounts_deinit(struct amounts *amounts);

struct error *amounts_set_large(struct amounts *amounts, uint64_t index, uint64_t amount)
    MUST_CHECK;

// An amount may be set once.
static inline MUST_CHECK struct error *amounts_set(struct amounts *amounts, uint64_t index,
                                                   uint64_t amount)
{
    if (UNLIKELY(amount > UINT16_MAX))
        return amounts_set_large(amounts, index, amount);
    amounts->small[index] = (uint16_t)amount;
    return NULL;
}

// This uses up the amounts. Deinit the sums even after a failure.
struct error *amounts_add_up(struct amounts *amounts, struct storage *storage, struct sums *sums)
    MUST_CHECK;
