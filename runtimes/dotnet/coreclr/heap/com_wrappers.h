// Before .NET 10, a handle of ComWrappers holds the wrapped object itself, whose sync block lists
// its wrappers.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// The result is false for any other kind of handle, and wherever the wrapper cannot be found.
bool clr_wrapper_is_released(struct coreclr *clr, const struct root *handle);
