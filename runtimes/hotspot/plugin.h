// This plugin reads HotSpot, the Java virtual machine, through the tables that it publishes about
// itself.
#pragma once

#include "core/plugin.h"

extern const struct runtime hotspot_runtime;
