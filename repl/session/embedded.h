// These source files are built into the program, so that it needs none beside it.
#pragma once

#include "core/base/bytes.h"

struct embedded_source {
    const char *name;    // This is the file's name, without its folder.
    const char *summary; // The summary is NULL unless the file is a shipped inspection.
    const uint8_t *start;
    const uint8_t *end;
};

extern const struct embedded_source embedded_sources[]; // The list ends with a NULL name.

// The result is empty if no file has the name.
struct bytes embedded_find(const char *name);

// This finds an inspection by its name without the extension. The result is NULL if there is none.
const struct embedded_source *embedded_inspection(const char *name);

static inline struct bytes embedded_bytes(const struct embedded_source *source)
{
    return (struct bytes){source->start, (uintptr_t)source->end - (uintptr_t)source->start};
}
