// The `role_rules` and `wait_rules` of struct runtime.
#pragma once

#include "core/plugin.h"

extern const struct role_rule dotnet_role_rules[];
extern const struct wait_rule dotnet_wait_rules[];
