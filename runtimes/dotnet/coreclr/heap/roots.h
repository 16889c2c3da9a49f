// This file lists CoreCLR's roots, other than those on stacks: statics and thread statics by name,
// handles, the finalizer queue and exceptions. A kind that cannot be read makes the result partial.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `roots` of struct runtime.
struct error *clr_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                             struct partial *partial) MUST_CHECK;
