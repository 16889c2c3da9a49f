// This is the plugin for .NET Native AOT 8, 9 and 10.
#pragma once

#include "core/plugin.h"

extern const struct runtime nativeaot_runtime;
