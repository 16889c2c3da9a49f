// This file leads from a method's name to the code that its calls currently enter.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// These are the `find_function` and `function_bodies` of struct code_facet.
struct error *clr_find_function(void *instance, const char *name, uint64_t *start) MUST_CHECK;
struct error *clr_function_bodies(void *instance, const char *name, address_visitor *visit,
                                  void *context, struct text *missed) MUST_CHECK;
