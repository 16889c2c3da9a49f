// The source files that are built into the program, so that it needs none beside it.
#pragma once

#include "core/base/bytes.h"

struct embedded_source {
    const char *name;    // of the file
    const char *summary; // of a shipped inspection; NULL for anything else
    const uint8_t *start;
    const uint8_t *end;
};

extern const struct embedded_source embedded_sources[]; // ends with a NULL name

// Empty if there is none.
struct bytes embedded_find(const char *name);

// By its name without the extension; NULL if there is none.
const struct embedded_source *embedded_inspection(const char *name);

static inline struct bytes embedded_bytes(const struct embedded_source *source)
{
    return (struct bytes){source->start, (uintptr_t)source->end - (uintptr_t)source->start};
}
