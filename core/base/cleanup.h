// This header has scope cleanup, and the few macros that every module uses.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

// This calls function(&variable) when the variable leaves scope.
#define CLEANUP(function) __attribute__((cleanup(function), unused))
#define AUTO_FREE CLEANUP(free_indirect)
#define AUTO_CLOSE CLEANUP(close_indirect)

// This moves a pointer out of a variable, so that the variable's cleanup leaves it alone.
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __auto_type taken_ = (variable);                                                           \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(index, first) __attribute__((format(printf, index, first)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_each(item, array)                                                                    \
    for (__auto_type item = &(array)[0]; item < (array) + ARRAY_SIZE(array); item++)

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

// Every mapping begins and ends at a multiple of this size.
#define SMALLEST_PAGE (4 * KIB)

static inline void free_indirect(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

static inline void close_indirect(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// The result is negative, zero or positive, as qsort expects.
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

// The alignment is a power of two.
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}
