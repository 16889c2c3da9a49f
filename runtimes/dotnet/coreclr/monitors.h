// CoreCLR's part of finding locks. A monitor that has outgrown its object's header is in a
// SyncBlock, which is checked against its object.
#pragma once

#include "runtimes/dotnet/coreclr/instance.h"

// The `locks` of struct runtime.
struct error *clr_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                        struct partial *partial) MUST_CHECK;
