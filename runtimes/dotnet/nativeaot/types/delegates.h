// This file names the methods that delegates call. A delegate is read by offsets, so no debug file
// is needed.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `callback_method` of struct objects_facet.
struct error *aot_callback_method(void *instance, struct heap *heap,
                                  const struct heap_object *object, struct text *method) MUST_CHECK;

// This is that facet's `entries`, for which a multicast delegate is one more collection.
struct error *aot_entries(void *instance, struct heap *heap, const struct heap_object *object,
                          entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
