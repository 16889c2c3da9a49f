// A new_file appears whole or not at all, even after a power cut, and is readable by its owner
// alone: what coredig writes comes from a process's memory. A zeroed new_file is closed.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

struct new_file {
    FILE *stream;
    const char *path; // This is the caller's name for the file, which messages use.
    char *place;      // This is the path with the symbolic links at its end followed.
    char *temporary;  // The file has this name until it is committed. It is NULL if there is none.
    bool unnamed;
};

// This says whether the path names something that is written to and never replaced: a pipe, a
// device, or an open descriptor such as /dev/stdout. A new_file is for any other path.
bool path_is_stream(const char *path);

// The path must outlive the file. A symbolic link stays, and what it points to is replaced.
struct error *new_file_init(struct new_file *file, const char *path) MUST_CHECK;

// This puts all that was written on the disk. It fails if any write to the stream has failed.
struct error *new_file_sync(struct new_file *file) MUST_CHECK;

// This syncs the file, and gives it its name.
struct error *new_file_commit(struct new_file *file) MUST_CHECK;

// This removes the file, unless it was committed.
void new_file_deinit(struct new_file *file);

#define AUTO_NEW_FILE CLEANUP(new_file_deinit)
