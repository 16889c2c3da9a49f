// This file looks for a file of Windows in the folders and on the servers that the user has named.
// A symbol store keeps each build of a file as NAME/KEY/NAME.
#pragma once

#include "core/modules/module.h"
#include "core/modules/pe/symbol_path.h"

struct wanted_file {
    struct module *module;
    const char *name;
    const char *key;

    // This sets the search's file if the one at the path is right, and keeps it by zeroing `file`.
    // It sets the search's mismatch if that one is from another build.
    struct error *(*try_file)(struct module *module, const char *path, struct mapped_file *file);
    struct file_search *search;
};

struct error *stores_search(const struct wanted_file *wanted, struct symbol_path *symbol_path)
    MUST_CHECK;
