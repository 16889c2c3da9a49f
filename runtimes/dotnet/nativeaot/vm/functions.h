// This file reads the compiler's record of a managed function. A handler, such as a catch block, is
// a function of its own, a funclet, and shares the GC info of its method.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"
#include "runtimes/dotnet/stack/frame_roots.h"

struct error *is_managed_code(struct nativeaot *aot, uint64_t address, bool *is_managed) MUST_CHECK;

// The address must be in managed code.
struct error *managed_function_at(struct nativeaot *aot, uint64_t address, struct frame_code *code)
    MUST_CHECK;
