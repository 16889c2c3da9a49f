// The gHotSpotVM tables are the JVM's own list of its variables, members, sizes and constants.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This reads the tables, and sets up the layout.
struct error *vm_structs_read(struct hotspot *jvm, const struct layout_section *const *sections)
    MUST_CHECK;
