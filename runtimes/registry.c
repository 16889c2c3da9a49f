#include "runtimes/registry.h"

#include "runtimes/dotnet/nativeaot/plugin.h"

const struct runtime *const builtin_runtimes[] = {&nativeaot_runtime, NULL};
