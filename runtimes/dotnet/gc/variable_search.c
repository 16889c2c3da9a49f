// This file finds the collector's table of variables by its shape, for runtimes that do not say
// where it is.

#include "runtimes/dotnet/gc/derive.h"

// This is the start of GcDacVars.
struct table_start {
    uint8_t major_version;
    uint8_t minor_version;
    uint64_t generation_size;
    uint64_t generation_count;
};

static struct error *search_window(void *context, const struct window *window)
{
    struct table_start start;
    for (size_t at = 0; at + sizeof(start) <= window->bytes.size; at += sizeof(uint64_t)) {
        memcpy(&start, window->bytes.data + at, sizeof(start));
        if (start.major_version >= GC_OLDEST_INTERFACE &&
            start.major_version <= GC_NEWEST_INTERFACE &&
            start.generation_count == GC_GENERATIONS &&
            start.generation_size >= GC_SMALLEST_GENERATION &&
            start.generation_size <= GC_LARGEST_GENERATION) {
            *(uint64_t *)context = window->address + at;
            return error_stop();
        }
    }
    return NULL;
}

struct error *gc_search_variables(struct module *module, uint64_t *table)
{
    *table = 0;
    TRY(error_ignore(module_each_data_window(module, search_window, table), ERROR_STOP));
    return *table ? NULL : error_create(ERROR_NOT_FOUND, "the runtime's variables are not there");
}
