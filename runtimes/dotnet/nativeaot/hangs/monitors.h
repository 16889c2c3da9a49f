// This is Native AOT's part of finding locks. A monitor that has outgrown its object's header is a
// Lock in a managed table, and a mutex is managed too.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// These are the `waits` and `locks` of struct hangs_facet.
struct error *aot_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
struct error *aot_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
