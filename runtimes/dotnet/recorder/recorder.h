// These are the recorder facets of .NET's runtimes. One session of EventPipe runs all along, and a
// dump has a second, brief one, at whose end the runtime names its methods. The instance begins
// with a struct dotnet_gc.
#pragma once

#include "core/plugin.h"

extern const struct recorder_facet coreclr_recorder_facet;
extern const struct recorder_facet nativeaot_recorder_facet;
