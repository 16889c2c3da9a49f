// These are the names of a JVM's figures in monitoring systems, which are OpenTelemetry's where it
// has one for the same thing.
#pragma once

#include "core/plugin.h"

extern const struct figure_metric java_metrics[];
