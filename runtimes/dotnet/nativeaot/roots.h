// Every root that Native AOT knows of: statics, thread statics, handles, the finalizer queue and
// exceptions in flight.
#pragma once

#include "runtimes/dotnet/nativeaot/instance.h"

// The `roots` and `finalizable` of struct runtime.
struct error *roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                         struct partial *partial) MUST_CHECK;
struct error *roots_each_finalizable(void *instance, finalizable_visitor *visit, void *context)
    MUST_CHECK;

// The rows that these need, the collector's included.
struct error *roots_each_layout_row(struct nativeaot *aot, layout_visitor *visit, void *context)
    MUST_CHECK;
