// This file steps out of a frame by following its code to a return, and doing what that does to the
// stack and to the registers that a call preserves.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

enum way_out {
    WAY_UNKNOWN,
    WAY_FOUND,    // The caller has been filled in.
    WAY_BY_FRAME, // No path returns, but the prologue has run, since one makes a call without it.
};

struct error *follow_to_return(struct nativeaot *aot, const struct physical_frame *frame,
                               struct caller *caller, enum way_out *way) MUST_CHECK;
