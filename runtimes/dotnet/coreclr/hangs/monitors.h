// This file reads the locks that are in CoreCLR's native code: monitors that have outgrown their
// objects' headers, mutexes, and the locks of static constructors.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// These are the `waits` and `locks` of struct hangs_facet.
struct error *clr_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
struct error *clr_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
