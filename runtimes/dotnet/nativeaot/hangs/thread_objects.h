// A thread's managed id, object, name and exception, which are among its statics.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// The `describe_thread` and `restore_return` of struct runtime.
struct error *thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
    MUST_CHECK;
