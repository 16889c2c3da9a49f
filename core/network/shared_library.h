// The libraries for HTTP are loaded on first use. They bring a network stack with them, and linking
// that would add about 8 ms to the start of every command.
#pragma once

#include "core/base/error.h"

struct imported_function {
    const char *name;
    void *pointer; // This is the address of the pointer that is to get the function.
};

// The list of the library's file names ends with NULL. The library is never unloaded.
struct error *shared_library_import(const char *const *files,
                                    const struct imported_function *functions, size_t count)
    MUST_CHECK;
