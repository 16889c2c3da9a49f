// These are the rows of HotSpot's layout that this folder is the first to need.
#pragma once

#include "runtimes/hotspot/vm/rows.h"

enum {
    JVM_THREAD_EXCEPTION = JVM_FRAMES_SECTION * LAYOUT_SECTION_ROWS,
    JVM_ENTRY_CONTINUATION,
    JVM_CONTINUATION_RETURN,
    JVM_THAW_RETURN,
};

extern const struct layout_section jvm_frames_rows;
