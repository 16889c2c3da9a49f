#include "runtimes/common/thread_buffers.h"

struct error *thread_buffers_go_on_without(const struct target *target, struct heap_map *map,
                                           struct error *error)
{
    if (!error || error->code != ERROR_FAULT ||
        !vector_find_range(target_zeroed_ranges(target), error->address))
        return error;
    error_destroy(error);
    if (map->state == HEAP_AT_REST) {
        map->state = HEAP_UNSETTLED;
        map->why = "the record of where a thread allocates " ZEROED_STACK_EXPLANATION;
    }
    return NULL;
}
