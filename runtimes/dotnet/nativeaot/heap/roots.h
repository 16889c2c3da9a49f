// This file lists every root that Native AOT knows of: statics, thread statics, handles, the
// finalizer queue and exceptions in flight.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `roots` of struct runtime.
struct error *roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                         struct partial *partial) MUST_CHECK;

// This visits one thread's statics, without the cost of finding their names.
struct error *roots_each_of_thread(struct nativeaot *aot, struct heap *heap,
                                   const struct thread_record *thread, root_visitor *visit,
                                   void *context) MUST_CHECK;
