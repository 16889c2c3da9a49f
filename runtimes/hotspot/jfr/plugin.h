// This plugin reads the recordings of JDK Flight Recorder, and those that async-profiler writes in
// its format.
#pragma once

#include "core/plugin.h"

extern const struct runtime jfr_runtime;
