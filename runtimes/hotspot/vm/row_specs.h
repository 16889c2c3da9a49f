// These are the forms of a row of HotSpot's layout, for the rows.c of each folder. The JVM
// publishes most rows; a second name is an older one.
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
#define TABLE(NAME, ...) TABLE_OF(LAYOUT_OFFSET, NAME, __VA_ARGS__)
