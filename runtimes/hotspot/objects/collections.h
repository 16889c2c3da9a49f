// This file lists Java's collections by their contents.
#pragma once

#include "core/plugin.h"

// This is the `entries` hook of struct objects_facet.
struct error *java_entries(void *instance, struct heap *heap, const struct heap_object *object,
                           entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
