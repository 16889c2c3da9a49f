// Managed methods by name: "Shop.Cart.Add", "Program.Charge<T>".
#pragma once

#include "runtimes/dotnet/coreclr/instance.h"

// The `name_function` and `find_function` of struct runtime.
struct error *clr_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                struct function_name *function) MUST_CHECK;
struct error *clr_find_function(void *instance, const char *name, uint64_t *start) MUST_CHECK;

// The address is a MethodDesc's. The result lasts as long as the instance.
struct error *clr_name_method(struct coreclr *clr, uint64_t address,
                              const struct function_name **result) MUST_CHECK;

// Finds the object that keeps a method's code loaded. It is 0 if the code can never be unloaded.
struct error *clr_method_keeper(struct coreclr *clr, uint64_t address, uint64_t *object) MUST_CHECK;
