// A stem is the start of a dotted name, in whole parts: "com.shop" of "com.shop.orders".
#pragma once

#include <stdbool.h>
#include <string.h>

// Only the first `length` characters of the stem count.
static inline bool has_stem(const char *name, const char *stem, size_t length)
{
    return length > 0 && strncmp(name, stem, length) == 0 &&
           (name[length] == '\0' || name[length] == '.');
}

static inline bool has_any_stem(const char *name, const char *const *stems, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (has_stem(name, stems[i], strlen(stems[i])))
            return true;
    }
    return false;
}
