// This file finds a thread's managed id, object and name, which it keeps among its statics, and the
// exception that it is throwing.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `describe_thread` of struct threads_facet.
struct error *thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
    MUST_CHECK;
