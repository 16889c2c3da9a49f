// The C# name of a MethodTable. Definitions are named by the metadata; arrays and instantiations,
// including those built at run time, are composed from their parts.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/metadata.h"

void type_names_destroy(struct type_names *names);

struct error *type_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
    MUST_CHECK;

// The compiler's own name for it, as in DWARF; NULL without symbols, or if it was built at run
// time.
struct error *mangled_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
    MUST_CHECK;

typedef struct error *handle_visitor(void *context, struct handle type);

// Every type that has both a MethodTable and metadata.
struct error *type_map_each(struct nativeaot *aot, handle_visitor *visit, void *context) MUST_CHECK;

// The metadata of a type, or of a generic one's definition; its kind is HANDLE_NULL if it has none.
struct error *type_definition_handle(struct nativeaot *aot, uint64_t method_table,
                                     struct handle *handle) MUST_CHECK;
