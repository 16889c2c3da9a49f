#include "runtimes/registry.h"

#include "runtimes/dotnet/coreclr/plugin.h"
#include "runtimes/dotnet/framework/plugin.h"
#include "runtimes/dotnet/nativeaot/plugin.h"
#include "runtimes/dotnet/recording/plugin.h"
#include "runtimes/hotspot/hprof/plugin.h"
#include "runtimes/hotspot/jfr/plugin.h"
#include "runtimes/hotspot/plugin.h"

const struct runtime *const builtin_runtimes[] = {
    &coreclr_runtime,  &nativeaot_runtime, &hotspot_runtime, &framework_runtime,
    &nettrace_runtime, &hprof_runtime,     &jfr_runtime,     NULL};
