// These are the rows of HotSpot's layout that this folder is the first to need.
#pragma once

#include "runtimes/hotspot/vm/rows.h"

enum {
    JVM_G1_PAUSE_TYPE = JVM_LIVE_SECTION * LAYOUT_SECTION_ROWS,
    JVM_G1_MIXED_PAUSE,
    JVM_G1_ALLOCATOR,
    JVM_G1_ALLOCATOR_HEAP,
    JVM_G1_NODE_COUNT,
    JVM_G1_NODES,
    JVM_G1_NODE_SIZE,
    JVM_G1_NODE_REGION,
    JVM_G1_NODE_RETAINED,
    JVM_G1_DUMMY_REGION,
    JVM_PARALLEL_YOUNG_TRACER,
    JVM_PARALLEL_FULL_TRACER,

    JVM_PAUSE_BEGIN,
    JVM_PAUSE_END,
    JVM_HEAP_SUMMARY,
    JVM_SERIAL_ATTEMPT,
    JVM_OPERATION_CALLER,
    JVM_THREAD_ALLOCATED,
    JVM_EXITED_ALLOCATED,

    JVM_G1_TABLE_SHIFT,
    JVM_PARALLEL_SUMMARY,
    JVM_FORWARDING_BASE,
    JVM_FORWARDING_BITS,
};

extern const struct layout_section jvm_live_rows;
