// HPROF is the format of the JDK's heap dumps. A file has big-endian records, some of which are
// segments of the heap's own, smaller records. It names objects, classes and strings by ids, which
// in HotSpot's dumps are their addresses.
#pragma once

#include "core/plugin.h"

#define HPROF_MAGIC "JAVA PROFILE 1.0."

// An export lists each field of a java.lang.Class among its statics, as in "<Class.name>".
#define HPROF_CLASS_FIELD "<Class."

enum hprof_tag {
    HPROF_STRING = 0x01,
    HPROF_LOAD_CLASS = 0x02,
    HPROF_FRAME = 0x04,
    HPROF_TRACE = 0x05,
    HPROF_WHOLE_HEAP = 0x0c,
    HPROF_SEGMENT = 0x1c,
    HPROF_END = 0x2c,
};

// These are the tags of the records in a segment.
enum hprof_heap_tag {
    HPROF_JNI_GLOBAL = 0x01,
    HPROF_JNI_LOCAL = 0x02,
    HPROF_LOCAL = 0x03,
    HPROF_NATIVE_STACK = 0x04,
    HPROF_STICKY_CLASS = 0x05,
    HPROF_THREAD_BLOCK = 0x06,
    HPROF_BUSY_MONITOR = 0x07,
    HPROF_THREAD = 0x08,
    HPROF_CLASS = 0x20,
    HPROF_INSTANCE = 0x21,
    HPROF_OBJECT_ARRAY = 0x22,
    HPROF_PRIMITIVE_ARRAY = 0x23,
    HPROF_UNKNOWN_ROOT = 0xff,
};

// A code gives the type of a value: a reference, and then from 4 on those of HPROF_PRIMITIVES.
enum {
    HPROF_REFERENCE = 2,
    HPROF_FIRST_PRIMITIVE = 4,
    HPROF_CODE_COUNT = 12,
};

#define HPROF_PRIMITIVES "ZCFDBSIJ"

enum {
    HPROF_RECORD_HEADER = 9, // A record begins with its tag, a time and its length.
    HPROF_NO_LINE = -1,
};

// A record's length has 32 bits, so a dumper cuts a longer array. Its elements then take at least
// this many bytes, and at most the second number.
#define HPROF_CUT_ARRAY (UINT32_MAX - 64)
#define HPROF_LONGEST_ARRAY (UINT32_MAX - 32)

// The result is 0 if the code is no type's. A primitive's has its size in its two lowest bits.
static inline unsigned hprof_value_size(unsigned code, unsigned reference_size)
{
    if (code == HPROF_REFERENCE)
        return reference_size;
    return code >= HPROF_FIRST_PRIMITIVE && code < HPROF_CODE_COUNT ? 1U << (code & 3) : 0;
}

// The size is 1, 2, 4 or 8.
static inline uint64_t load_big_endian(const uint8_t *source, size_t size)
{
    if (size == sizeof(uint64_t))
        return __builtin_bswap64(load_u64(source));
    if (size == sizeof(uint32_t))
        return __builtin_bswap32(load_u32(source));
    return size == sizeof(uint16_t) ? __builtin_bswap16(load_u16(source)) : *source;
}

static inline uint64_t cursor_big_endian(struct cursor *cursor, size_t size)
{
    const uint8_t *source = cursor_take(cursor, size);
    return source ? load_big_endian(source, size) : 0;
}
