// This file lists the plugins that are built in.
#pragma once

#include "core/plugin.h"

// The plugins are tried in this order. The list ends with NULL.
extern const struct runtime *const builtin_runtimes[];
