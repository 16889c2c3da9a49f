// Shenandoah keeps objects in regions of one size. It copies those of the regions that it empties,
// and leaves the new address in the mark word of each old copy.
#pragma once

#include "runtimes/hotspot/concurrent/collector.h"

extern const struct concurrent_methods shenandoah_methods;
