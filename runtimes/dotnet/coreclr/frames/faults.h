// This file steps from the runtime's handling of a signal or a fault back to the code that it
// interrupted.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This does the work of the `unwind` of struct code_facet, for a frame of the runtime's own that
// has made a call.
struct error *clr_fault_unwind(struct coreclr *clr, const struct thread *thread,
                               const struct physical_frame *frame, struct caller *caller,
                               bool *stepped) MUST_CHECK;
