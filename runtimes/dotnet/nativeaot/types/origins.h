// This file tells where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `type_origin` of struct objects_facet.
struct error *aot_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin) MUST_CHECK;

// This is the `loaders` of struct objects_facet. There is only the default context, which has no
// type data outside the program's file.
struct error *aot_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                               void *context, struct partial *partial) MUST_CHECK;

// This is the `is_own_code` of struct code_facet.
struct error *aot_is_own_code(void *instance, const struct frame *frame, bool *is_own) MUST_CHECK;
