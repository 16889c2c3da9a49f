// This file finds the C# name of a MethodTable. Definitions are named by the metadata; arrays and
// instantiations, including those built at run time, are composed from their parts.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/metadata.h"

void type_names_destroy(struct type_names *names);

struct error *type_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
    MUST_CHECK;

// This gives the compiler's own name for the type, as in DWARF. The name is NULL without symbols,
// or if the type was built at run time.
struct error *mangled_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
    MUST_CHECK;

typedef struct error *handle_visitor(void *context, struct handle type);

// This visits every type that has both a MethodTable and metadata.
struct error *type_map_each(struct nativeaot *aot, handle_visitor *visit, void *context) MUST_CHECK;

// This finds the metadata of a type, or of a generic one's definition. The handle's kind is
// HANDLE_NULL if there is none.
struct error *type_definition_handle(struct nativeaot *aot, uint64_t method_table,
                                     struct handle *handle) MUST_CHECK;
