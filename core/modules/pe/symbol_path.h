// A symbol path is the value of _NT_SYMBOL_PATH: folders, caches and servers, between semicolons.
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

struct symbol_place {
    const char *location; // This is a folder, or a server's URL.
    const char *cache;    // A server's files are kept in this folder. It is NULL for a folder.
    bool is_unreachable;  // The server has failed to answer, and is not asked again.
};

// A server's cache is among the places too, before the server.
struct symbol_path {
    struct symbol_place *places;
    size_t count;
};

// The text may be NULL. The result lives in the arena.
struct error *symbol_path_parse(const char *text, struct arena *arena, struct symbol_path **result)
    MUST_CHECK;
