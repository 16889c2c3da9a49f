// This file adapts the plugin to JDK 8 and 11: it gives their traits, the names by which they know
// the rows of the layout, and their values for the rows that no JVM publishes.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This does nothing from JDK 17 on, and refuses the earlier versions that it does not know.
struct error *old_versions_adapt(struct hotspot *jvm) MUST_CHECK;
