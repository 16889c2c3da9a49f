// Before .NET 10, `lock` calls straight into the runtime, which has no symbols. This file finds
// that code, so that a profile can tell a wait for a monitor from the runtime's other waits.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `name_unnamed` of struct live_facet.
const char *clr_name_monitor_code(void *instance, uint64_t address);
