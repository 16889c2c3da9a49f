// These are the rows of HotSpot's layout that this folder is the first to need.
#pragma once

#include "runtimes/hotspot/vm/rows.h"

enum {
    JVM_MIRROR_DOMAIN_OFFSET = JVM_OBJECTS_SECTION * LAYOUT_SECTION_ROWS,

    JVM_CLASS_INNERMOST,
    JVM_CLASS_SECONDARY_SUPERS,
    JVM_CLASS_ARRAY_DATA,

    JVM_LOADER_METASPACE,
    JVM_LOADER_MAIN_ARENA,
    JVM_LOADER_CLASS_ARENA,
    JVM_ARENA_CHUNKS,
    JVM_METACHUNK_USED,
    JVM_METACHUNK_COMMITTED,
    JVM_METACHUNK_NEXT,
    JVM_MANAGER_USED,
};

extern const struct layout_section jvm_objects_rows;
