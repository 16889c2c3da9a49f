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
#define TABLE_OF(KIND, NAME, ...)                                                                  \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), .defaults = { __VA_ARGS__ }                                \
    }
// Only old_versions.c has values for such a row.
#define OLD_ONLY(NAME)                                                                             \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET                                                      \
    }
#define TABLE(NAME, ...) TABLE_OF(LAYOUT_OFFSET, NAME, __VA_ARGS__)
