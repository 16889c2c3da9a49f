// This file lists load contexts, and the assemblies that were made at run time to be collected by
// themselves.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

void clr_contexts_destroy(struct clr_contexts *contexts);

// This sets the members that name the loader of a Module.
struct error *clr_context_of_module(struct coreclr *clr, uint64_t module,
                                    struct type_origin *origin) MUST_CHECK;

// This is the `loaders` of struct objects_facet.
struct error *clr_contexts_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;
