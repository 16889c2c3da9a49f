// The methods that delegates call. A delegate is read by offsets, so no debug file is needed.
#pragma once

#include "runtimes/dotnet/nativeaot/instance.h"

// This is the `callback_method` of struct runtime.
struct error *aot_callback_method(void *instance, struct heap *heap,
                                  const struct heap_object *object, struct text *method) MUST_CHECK;
