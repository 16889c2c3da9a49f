// .NET's collections by content, for any runtime that can name their fields.
#pragma once

#include "core/runtime.h"

// The `entries` of struct runtime; it needs no instance.
struct error *dotnet_entries(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
