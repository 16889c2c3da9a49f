// This file works JDK Flight Recorder in a running JVM, for `record`.
#pragma once

#include "core/plugin.h"

extern const struct recorder_facet jfr_recorder_facet;
