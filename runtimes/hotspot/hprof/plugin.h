// This is the plugin for the JDK's heap dumps, in the format HPROF.
#pragma once

#include "core/plugin.h"

extern const struct runtime hprof_runtime;
