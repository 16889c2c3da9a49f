// These are the `role_rules` of struct threads_facet and the `wait_rules` of struct hangs_facet.
#pragma once

#include "core/plugin.h"

extern const struct role_rule dotnet_role_rules[];
extern const struct wait_rule dotnet_wait_rules[];

extern const struct lock_rule dotnet_lock_rules[];
