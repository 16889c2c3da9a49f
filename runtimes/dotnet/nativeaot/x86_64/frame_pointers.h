// From .NET 9 on, the call-frame rules of the runtime's own C++ are in the .dbg alone. All of that
// code keeps a frame pointer, which leads out of it.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `unwind` of struct aot_processor. It steps only where there are no rules.
struct error *frame_pointer_unwind(struct nativeaot *aot, const struct physical_frame *frame,
                                   struct caller *caller, bool *stepped) MUST_CHECK;
