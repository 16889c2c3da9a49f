// The `library_rules` of struct runtime.
#pragma once

#include "core/plugin.h"

extern const struct library_rule dotnet_library_rules[];
