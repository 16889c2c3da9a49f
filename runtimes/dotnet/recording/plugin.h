// This plugin reads a nettrace file, which EventPipe writes for any of .NET's runtimes.
#pragma once

#include "core/plugin.h"

extern const struct runtime nettrace_runtime;
