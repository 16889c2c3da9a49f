// These are the rows of HotSpot's layout that this folder is the first to need.
#pragma once

#include "runtimes/hotspot/vm/rows.h"

enum {
    JVM_CHUNK_FLAGS_OFFSET = JVM_VIRTUAL_SECTION * LAYOUT_SECTION_ROWS,

    JVM_STATE_INITIALISING,
};

extern const struct layout_section jvm_virtual_rows;
