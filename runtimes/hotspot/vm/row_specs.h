// These are the forms of a row of HotSpot's layout, for the rows.c of each folder. The JVM
// publishes most rows; a second name is another version's. JDK 8 and 11 have more in
// old_versions.c.
#pragma once

#include "core/plugin.h"

#define ROW(KIND, NAME, ...)                                                                       \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), .published = { NAME, __VA_ARGS__ }                         \
    }
#define SYMBOL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .native = (NAME)                                   \
    }
// ON_ARM64 or ARM64_TOO comes before the defaults. The layouts of the JVM's shared classes are the
// same there, except after a pthread_mutex_t, which has 48 bytes and not 40.
#define TABLE_OF(KIND, NAME, ARM64, ...)                                                           \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), ARM64, .defaults = { __VA_ARGS__ }                         \
    }
// Only old_versions.c has values for such a row.
#define OLD_ONLY(NAME)                                                                             \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET                                                      \
    }
#define TABLE(NAME, ARM64, ...)                                                                    \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, ARM64, .defaults = { __VA_ARGS__ }                  \
    }
