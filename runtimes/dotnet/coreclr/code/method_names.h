// This file names managed methods, as in "Shop.Cart.Add" and "Program.Charge<T>".
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is what a MethodDesc says of its method.
struct clr_method {
    struct clr_type *owner;
    uint32_t row;
    bool is_dynamic; // The method is a stub or a DynamicMethod, which has a name but no metadata.
    bool is_instantiated; // The method has type arguments of its own.
};

struct error *clr_method_read(struct coreclr *clr, uint64_t address, struct clr_method *method)
    MUST_CHECK;

// This is the `name_function` of struct code_facet.
struct error *clr_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                struct function_name *function) MUST_CHECK;

// The address is a MethodDesc's. The result lasts as long as the instance.
struct error *clr_name_method(struct coreclr *clr, uint64_t address,
                              const struct function_name **result) MUST_CHECK;

// This finds the object that keeps a method's code loaded. The object is 0 if the code can never be
// unloaded.
struct error *clr_method_keeper(struct coreclr *clr, uint64_t address, uint64_t *object) MUST_CHECK;

// This finds the MethodDescChunk that a MethodDesc is in.
struct error *clr_method_find_chunk(struct coreclr *clr, uint64_t address, uint64_t *chunk)
    MUST_CHECK;
