// Native AOT's part of finding locks. A monitor that has outgrown its object's header is a Lock in
// a managed table, so this needs the names of fields.
#pragma once

#include "runtimes/dotnet/nativeaot/instance.h"

// The `locks` of struct runtime.
struct error *aot_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                        struct partial *partial) MUST_CHECK;
