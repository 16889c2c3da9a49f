// This file reads a managed frame's arguments and locals, from the places that the compiler
// recorded for them.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `frame_locals` of struct code_facet. Without a PDB, a local is named by its slot.
struct error *clr_frame_locals(void *instance, const struct physical_frame *physical,
                               size_t inlined, local_visitor *visit, void *context) MUST_CHECK;
