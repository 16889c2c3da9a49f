// A thread's allocation buffer may be recorded among its own variables, which lie in its stack's
// memory, and so be lost with a stack that the dumper filled with zeros.
#pragma once

#include "core/plugin.h"

// This consumes an error of that cause, and says in the map why a walk will meet gaps.
struct error *thread_buffers_go_on_without(const struct target *target, struct heap_map *map,
                                           struct error *error) MUST_CHECK;
