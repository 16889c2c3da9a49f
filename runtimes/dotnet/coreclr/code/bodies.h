// From a method's name to the code that its calls enter now.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// These are the `find_function` and `function_bodies` of struct runtime.
struct error *clr_find_function(void *instance, const char *name, uint64_t *start) MUST_CHECK;
struct error *clr_function_bodies(void *instance, const char *name, address_visitor *visit,
                                  void *context, struct text *missed) MUST_CHECK;
