// These are the bounds on input, each well above real use. docs/dumps.md lists them.
#pragma once

#include <inttypes.h>

#include "core/base/error.h"

#define LIMIT_SEGMENTS (UINT64_C(1) << 22)
#define LIMIT_THREADS (UINT64_C(1) << 18)
#define LIMIT_STREAMS (UINT64_C(1) << 12) // This and the next bound a minidump.
#define LIMIT_MODULES (UINT64_C(1) << 16)
#define LIMIT_UNPACKED_SIZE (UINT64_C(1) << 44)
#define LIMIT_UNPACKED_SURPLUS (UINT64_C(1) << 28)
#define LIMIT_ARCHIVED_FILES (UINT64_C(1) << 32) // This bounds what a zip has besides its dump.
#define LIMIT_SAVED_RESULT (UINT64_C(1) << 30)   // This bounds a saved histogram, or folded stacks.

static inline struct error *limit_passed(const char *what, uint64_t limit)
{
    return error_create(ERROR_REFUSED,
                        "it has more than %" PRIu64 " %s, which is coredig's limit; it is most "
                        "likely damaged, so take another dump",
                        limit, what);
}
