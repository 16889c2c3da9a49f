// These are the forms of a row of CoreCLR's layout, for the rows.c of each folder. A published row
// has the name that the runtime's contract descriptor gives it; .NET 8 has no descriptor, and some
// dumps lack it. Defaults are by platform, and then by .NET version. ON_LINUX is for x86-64.
// On arm64, each lock within a record of .NET 8 or 9 is 8 bytes larger, and a Thread has 40 more
// bytes before its link.
#pragma once

#include "core/plugin.h"

#define ON_LINUX(...) .defaults = {__VA_ARGS__}
#define ON_X86_64(...) ON_LINUX(__VA_ARGS__), WINDOWS_TOO
#define EVERYWHERE(...) ON_X86_64(__VA_ARGS__), ARM64_TOO

#define GLOBAL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .published = { NAME }                              \
    }
#define PUBLISHED(NAME, ...)                                                                       \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {NAME}, __VA_ARGS__                    \
    }
// A later descriptor publishes such a row under another name.
#define RENAMED(NAME, LATER_NAME, ...)                                                             \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {NAME, LATER_NAME}, __VA_ARGS__        \
    }
#define CONSTANT(NAME, KEY, ...)                                                                   \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_NUMBER, .published = {KEY}, __VA_ARGS__                     \
    }
#define OFFSET(NAME, ...)                                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, __VA_ARGS__                                         \
    }
#define NUMBER(NAME, ...)                                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_NUMBER, __VA_ARGS__                                         \
    }
