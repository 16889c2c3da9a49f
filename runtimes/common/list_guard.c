#include "runtimes/common/list_guard.h"

#include <inttypes.h>

enum {
    LONGEST_LIST = 1 << 26
};

// This is Brent's method: the mark moves up at each power of two, until it lies in the loop and the
// next move is more than a turn away.
struct error *list_guard_step(struct list_guard *guard, uint64_t node)
{
    if (node == guard->mark || guard->steps == LONGEST_LIST)
        return error_create(ERROR_CORRUPT,
                            "the list of %s at 0x%" PRIx64 " has no end; take another dump",
                            guard->items, node);
    guard->steps++;
    if (__builtin_popcountll(guard->steps) == 1)
        guard->mark = node;
    return NULL;
}
