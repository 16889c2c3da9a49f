// Long work on large arrays shares its loops out among workers, and reports its progress, here.
#pragma once

#include "core/base/progress.h"
#include "core/heap/walk/storage.h"

struct resources {
    struct storage *storage;
    struct progress *progress;
    unsigned workers;
};

typedef void range_worker(void *context, uint32_t first, uint32_t end);

// This shares the indices below `count` out among the workers. Ranges begin at multiples of 64.
struct error *share_range(const struct resources *resources, uint32_t count, range_worker *work,
                          void *context) MUST_CHECK;

struct error *fill_array(const struct resources *resources, uint32_t *array, uint32_t count,
                         uint32_t value) MUST_CHECK;

// This sets `to[places[i]]` to `values[i]`, or to `i` if `values` is NULL, for each `i` from 1
// up to `count`. No two places may be equal.
struct error *scatter(const struct resources *resources, uint32_t *to, const uint32_t *places,
                      const uint32_t *values, uint32_t count) MUST_CHECK;

enum {
    PROGRESS_STRIDE = 1 << 16
};

// A loop over nodes calls this to report progress, and notice cancellation, once in many steps.
static inline struct error *progress_step(struct progress *progress, uint64_t step)
{
    return UNLIKELY(step % PROGRESS_STRIDE == PROGRESS_STRIDE - 1)
               ? progress_advance(progress, PROGRESS_STRIDE)
               : NULL;
}

// This does the same for a loop whose steps differ in size. It has come so far.
static inline struct error *progress_catch_up(struct progress *progress, uint32_t done,
                                              uint32_t *reported)
{
    uint32_t amount = done - *reported;
    if (LIKELY(amount < PROGRESS_STRIDE))
        return NULL;
    *reported = done;
    return progress_advance(progress, amount);
}
