// This file steps out of managed frames, and out of the runtime's stubs.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `unwind` of struct code_facet.
struct error *clr_unwind(void *instance, const struct thread *thread,
                         const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
