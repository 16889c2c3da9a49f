// CoreCLR, the .NET runtime with a just-in-time compiler, read without its DAC or its symbols.
#pragma once

#include "core/plugin.h"

extern const struct runtime coreclr_runtime;
