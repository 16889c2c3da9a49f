// This file leads from a method's name to the compiled code that its calls currently enter.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the `find_function` and `function_bodies` hooks of struct code_facet. The first fails
// with ERROR_NOT_FOUND, and says why, for a method that is only interpreted.
struct error *java_find_function(void *instance, const char *name, uint64_t *start) MUST_CHECK;
struct error *java_function_bodies(void *instance, const char *name, address_visitor *visit,
                                   void *context, struct text *missed) MUST_CHECK;
