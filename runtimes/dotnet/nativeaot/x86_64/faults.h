// This file steps from the runtime's handling of a hardware fault back to the code that faulted.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is one part of the `unwind` of struct code_facet.
struct error *fault_unwind(void *instance, const struct thread *thread,
                           const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
