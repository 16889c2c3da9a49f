// These are the rows of HotSpot's layout that this folder is the first to need.
#pragma once

#include "runtimes/hotspot/vm/rows.h"

enum {
    JVM_CONSTANT_NUMBER = JVM_EXCEPTIONS_SECTION * LAYOUT_SECTION_ROWS,
    JVM_POOL_LENGTH,
    JVM_POOL_VERSION,
    JVM_ALLOCATOR_THREAD,
    JVM_ALLOCATOR_CLASS,
    JVM_ALLOCATOR_WORDS,
    JVM_ALLOCATION_ALLOCATOR,
    JVM_ALLOCATION_THREAD,

    JVM_ERROR_THREAD_ID,
    JVM_ERROR_OBJECT,
    JVM_ERROR_THREAD,
    JVM_ERROR_ID,
    JVM_ERROR_MESSAGE,
    JVM_ERROR_DETAIL,
    JVM_ERROR_SIZE,
};

extern const struct layout_section jvm_exceptions_rows;
