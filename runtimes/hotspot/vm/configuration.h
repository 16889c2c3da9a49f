// This file reads what the JVM settled when it started: its collector, and the format of its
// objects.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This sets the instance's collector and format.
struct error *configuration_read(struct hotspot *jvm) MUST_CHECK;

// The result is NULL for COLLECTOR_UNKNOWN.
const char *collector_name(enum jvm_collector collector);
