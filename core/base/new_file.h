// A file that appears whole or not at all, readable by its owner alone: what coredig writes comes
// from a process's memory. A zeroed new_file is closed.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

struct new_file {
    FILE *stream;
    const char *path;
    char *temporary; // its name until then; NULL if it has none, or is written in place
    bool unnamed;
};

// An existing device or pipe, such as /dev/stdout, is written in place. The path must outlive the
// file.
struct error *new_file_init(struct new_file *file, const char *path) MUST_CHECK;

// Fails if any write to the stream has.
struct error *new_file_commit(struct new_file *file) MUST_CHECK;

// Removes a file that was not committed.
void new_file_deinit(struct new_file *file);

#define AUTO_NEW_FILE CLEANUP(new_file_deinit)
