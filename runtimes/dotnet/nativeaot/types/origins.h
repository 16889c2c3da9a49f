// Where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// The `type_origin` of struct runtime.
struct error *aot_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin) MUST_CHECK;

// The `loaders` of struct runtime. There is only the default context, which has no type data
// outside the program's file.
struct error *aot_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                               void *context, struct partial *partial) MUST_CHECK;

// The `is_own_code` of struct runtime.
struct error *aot_is_own_code(void *instance, const struct frame *frame, bool *is_own) MUST_CHECK;
