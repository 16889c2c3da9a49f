// This table has the numbers that a runtime publishes about itself, by name. A zeroed table is
// empty.
#pragma once

#include "core/plugin.h"

struct published {
    struct map values; // Each value is a uint64_t.
    struct arena arena;
};

void published_deinit(struct published *published);

// This copies the key, and replaces any value that it had.
struct error *published_put(struct published *published, const struct text *key, uint64_t value)
    MUST_CHECK;

// This is the `find_published` of a layout's sources; the context is the table.
bool published_find(void *context, const char *key, uint64_t *value);
