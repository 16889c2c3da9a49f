// The `library_rules` of struct runtime.
#pragma once

#include "core/api/plugin.h"

extern const struct library_rule dotnet_library_rules[];
