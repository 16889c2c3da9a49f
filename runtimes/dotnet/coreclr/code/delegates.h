// This file finds the methods that delegates call.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `callback_method` of struct objects_facet.
struct error *clr_callback_method(void *instance, struct heap *heap,
                                  const struct heap_object *object, struct text *method) MUST_CHECK;

// This is the `entries` of struct objects_facet, for which a multicast delegate is one more
// collection.
struct error *clr_entries(void *instance, struct heap *heap, const struct heap_object *object,
                          entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
