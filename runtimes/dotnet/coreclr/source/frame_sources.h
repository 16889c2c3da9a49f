// This file finds a managed frame's parameter list, and its file and line where the assembly has a
// PDB.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `frame_sources` of struct code_facet.
struct error *clr_frame_sources(void *instance, const struct physical_frame *frame,
                                struct source_chain *chain) MUST_CHECK;
