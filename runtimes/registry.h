// The plugins that are built in.
#pragma once

#include "core/plugin.h"

// In the order that they are tried; ends with NULL.
extern const struct runtime *const builtin_runtimes[];
