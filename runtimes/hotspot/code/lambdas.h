// The methods that lambdas and method references call.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `callback_method` of struct runtime.
struct error *java_callback_method(void *instance, struct heap *heap,
                                   const struct heap_object *object, struct text *method)
    MUST_CHECK;
