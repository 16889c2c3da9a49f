// Three kinds of frame need more than the executable's call-frame rules. From .NET 9 on, those of
// the runtime's own C++ are in the .dbg alone. Those of managed code hold only between its prologue
// and its epilogues. And those of the stubs that call handlers rest on a register that they give
// away.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `unwind` of struct aot_processor.
struct error *arm64_frame_unwind(struct nativeaot *aot, const struct physical_frame *frame,
                                 struct caller *caller, bool *stepped) MUST_CHECK;
