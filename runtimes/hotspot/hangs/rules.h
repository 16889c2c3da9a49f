// These tables have what the frames and the names of Java's threads say of them.
#pragma once

#include "core/plugin.h"

extern const struct role_rule java_role_rules[];
extern const struct wait_rule java_wait_rules[];

extern const struct lock_rule java_lock_rules[];
