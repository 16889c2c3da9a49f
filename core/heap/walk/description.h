// These functions check what a plugin describes. The plugin derives that from an untrusted dump,
// and the rest of core indexes memory by it without looking again.
#pragma once

#include "core/plugin.h"

struct error *description_check_map(const struct heap_map *map) MUST_CHECK;
struct error *description_check_type(const struct heap_map *map, const struct heap_type *type)
    MUST_CHECK;
struct error *description_check_shape(const struct heap_type *type,
                                      const struct object_shape *shape) MUST_CHECK;
struct error *description_check_string(const struct string_contents *contents) MUST_CHECK;
struct error *description_check_root(const struct root *root) MUST_CHECK;
