// ArrayList and the hash maps by content. One that is inconsistent, or was caught while it grew, is
// an error and never a shorter list.
#pragma once

#include "core/runtime.h"

// Members of struct runtime; they need no instance.
struct error *java_entries(void *instance, struct heap *heap, const struct heap_object *object,
                           entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
