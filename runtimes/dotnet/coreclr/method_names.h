// Managed methods by name: "Shop.Cart.Add", "Program.Charge<T>".
#pragma once

#include "runtimes/dotnet/coreclr/instance.h"

// The `name_function` and `find_function` of struct runtime.
struct error *clr_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                struct function_name *function) MUST_CHECK;
struct error *clr_find_function(void *instance, const char *name, uint64_t *start) MUST_CHECK;
