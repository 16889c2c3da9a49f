#include "core/base/partial.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void partial_add(struct partial *partial, uint64_t address, uint64_t bytes_skipped,
                 const char *format, ...)
{
    struct partial one = {.address = address, .bytes_skipped = bytes_skipped, .places = 1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(one.cause, sizeof(one.cause), format, arguments);
    va_end(arguments);
    partial_merge(partial, &one);
}

// Keeping the lowest address makes the report the same however workers divided the work.
void partial_merge(struct partial *partial, const struct partial *other)
{
    if (!is_partial(other))
        return;
    if (!is_partial(partial) || other->address < partial->address) {
        memcpy(partial->cause, other->cause, sizeof(partial->cause));
        partial->address = other->address;
    }
    uint64_t repeated = min_u64(partial->bytes_common, other->bytes_common);
    partial->bytes_skipped += other->bytes_skipped - repeated;
    partial->bytes_common += other->bytes_common - repeated;
    partial->places += other->places - (repeated > 0);
}

struct error *partial_go_on_without(struct partial *partial, const char *what, struct error *error)
{
    if (!error || error_is_fatal(error) || error->code == ERROR_STOP)
        return error;
    partial_add(partial, error->address, 0, "some %s cannot be read: %s", what, error->message);
    error_destroy(error);
    return NULL;
}
