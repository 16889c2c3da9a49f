// Java's collections by content.
#pragma once

#include "core/plugin.h"

// Members of struct runtime.
struct error *java_entries(void *instance, struct heap *heap, const struct heap_object *object,
                           entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
