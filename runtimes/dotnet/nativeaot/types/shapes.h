// This file describes the fields and elements of objects. The metadata keeps almost no fields, so
// they come from DWARF, which describes managed classes as C++ ones; here they get their C# names
// and references back.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// These are the `shape_type` and `string` of struct objects_facet.
struct error *shape_of_type(void *instance, const struct heap_type *type,
                            struct object_shape *shape) MUST_CHECK;
struct error *string_of_object(void *instance, struct heap *heap, const struct heap_object *object,
                               struct string_contents *contents) MUST_CHECK;

// This gives the managed type that a type from DWARF stands for.
struct error *managed_type(struct nativeaot *aot, const struct type *native,
                           const struct type **result) MUST_CHECK;

// This is the `summarise` of struct objects_facet.
struct error *aot_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                            struct object_summary *summary) MUST_CHECK;
