// This file finds the methods that lambdas and method references call.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `callback_method` hook of struct objects_facet.
struct error *java_callback_method(void *instance, struct heap *heap,
                                   const struct heap_object *object, struct text *method)
    MUST_CHECK;
