// This file finds the C# name of the method at an address, from the table that the runtime keeps
// for its own stack traces, or else from the method's symbol.
#pragma once

#include "runtimes/dotnet/nativeaot/types/type_names.h"

void method_names_destroy(struct method_names *names);

// This is the `name_function` of struct code_facet.
struct error *method_name_at(void *instance, uint64_t address, const struct symbol *symbol,
                             struct function_name *function) MUST_CHECK;

// This visits the types that own the methods in the table for stack traces. Many of them have no
// MethodTable.
struct error *method_owners_each(struct nativeaot *aot, handle_visitor *visit, void *context)
    MUST_CHECK;

// These are the `find_function` and `function_bodies` of struct code_facet.
struct error *method_find(void *instance, const char *name, uint64_t *start) MUST_CHECK;
struct error *method_bodies(void *instance, const char *name, address_visitor *visit, void *context,
                            struct text *missed) MUST_CHECK;
