// Stepping from the runtime's handling of a hardware fault back to the code that faulted.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// The `unwind` of struct runtime.
struct error *fault_unwind(void *instance, const struct thread *thread,
                           const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
