// This file reads the runtime's lists of the Modules and the types that it has loaded.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

typedef struct error *module_address_visitor(struct coreclr *clr, uint64_t module, void *context);
struct error *assemblies_each(struct coreclr *clr, module_address_visitor *visit, void *context)
    MUST_CHECK;

// This finds the LoaderAllocator that has a Module's types and code.
struct error *assembly_find_allocator(struct coreclr *clr, uint64_t module, uint64_t *allocator)
    MUST_CHECK;

// This finds what one of a Module's maps has for a row of metadata. The address is 0 if nothing has
// been loaded for the row.
struct error *assembly_look_up(struct coreclr *clr, uint64_t module, size_t map, uint32_t row,
                               uint64_t *address) MUST_CHECK;

// This visits the MethodTable of each loaded class, structure, instantiation and array.
typedef struct error *table_visitor(void *context, uint64_t table);
struct error *assemblies_each_type(struct coreclr *clr, table_visitor *visit, void *context)
    MUST_CHECK;

// This does the same for the types that were loaded into one Module.
struct error *assembly_each_type(struct coreclr *clr, uint64_t module, table_visitor *visit,
                                 void *context) MUST_CHECK;

// This counts the rows that the map's table of metadata had when the Module was loaded.
struct error *assembly_count_rows(struct coreclr *clr, uint64_t module, size_t map, uint32_t *rows)
    MUST_CHECK;
