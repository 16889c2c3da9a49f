// This file reads the contract descriptor, in which .NET 9 and later publish many of their offsets
// and variables.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This makes the descriptor the first source of the runtime's layout.
struct error *descriptor_read(struct coreclr *clr) MUST_CHECK;
