// The list of a target's modules owns them and all that is read from them.
#pragma once

#include "core/modules/image_format.h"

// This also makes the files behind the target's mappings supply the pages that the target lacks.
struct error *modules_create(struct target *target, const struct image_format *format,
                             const struct search_paths *paths, struct progress *progress,
                             struct modules **result) MUST_CHECK;

void modules_destroy(struct modules *modules);
