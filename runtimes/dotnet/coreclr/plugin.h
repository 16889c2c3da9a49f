// This plugin reads CoreCLR, the .NET runtime with a just-in-time compiler. It needs neither the
// runtime's debugging library (the DAC) nor its symbols.
#pragma once

#include "core/plugin.h"

extern const struct runtime coreclr_runtime;
