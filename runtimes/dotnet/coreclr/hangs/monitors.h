// CoreCLR's part of finding locks, which are in its native code: monitors that have outgrown their
// objects' headers, mutexes, and the locks of static constructors.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// These are members of struct runtime.
struct error *clr_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
struct error *clr_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
