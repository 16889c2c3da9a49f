// Steps out of managed frames, which have Windows's kind of unwind data even on Linux.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// The `unwind` of struct runtime.
struct error *clr_unwind(void *instance, const struct thread *thread,
                         const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
