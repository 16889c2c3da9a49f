#include "core/formats/elf/demangle.h"

#include <libiberty/demangle.h>

const char *symbol_demangle(const char *raw_name, struct arena *arena)
{
    if (string_starts_with(raw_name, "_Z")) {
        AUTO_FREE char *demangled = cplus_demangle_v3(raw_name, DMGL_ANSI);
        if (demangled)
            return arena_string(arena, demangled);
    }
    const char *version = strchr(raw_name, '@');
    return version ? arena_substring(arena, raw_name, (size_t)(version - raw_name)) : raw_name;
}
