// A struct partial says what a result left out. Work that can go on past damage records it here
// instead of failing, and whoever shows the result must show this too. A zeroed record means that
// nothing was left out.
#pragma once

#include "core/base/error.h"

struct partial {
    char cause[400];  // This is the cause of the omission at the lowest address.
    uint64_t address; // The address is 0 if the cause has none.
    uint64_t bytes_skipped;
    uint64_t places;

    // Every step of a piece of work reports this part of `bytes_skipped`, so it counts only once.
    uint64_t bytes_common;
};

static inline bool is_partial(const struct partial *partial)
{
    return partial->places > 0;
}

void partial_add(struct partial *partial, uint64_t address, uint64_t bytes_skipped,
                 const char *format, ...) PRINTF_LIKE(4, 5);
void partial_merge(struct partial *partial, const struct partial *other);

// This consumes an error and records it as an omission, so that the rest is still found. It passes
// on a fatal error and ERROR_STOP, which say nothing about the target.
struct error *partial_go_on_without(struct partial *partial, const char *what, struct error *error)
    MUST_CHECK;
