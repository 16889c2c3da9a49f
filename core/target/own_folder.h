// This file finds the files of a format that a runtime writes as a folder, as JFR does its
// repository.
#pragma once

#include "core/base/vector.h"
#include "core/files/mapped_file.h"

typedef VECTOR(struct mapped_file) mapped_files;

void mapped_files_deinit(mapped_files *files);

// This maps the folder's files that match, in the order of their names. An empty file that comes
// right after them is taken too, since the runtime has yet to write to it. If there are none, it
// takes those of the one folder inside that has any, and it fails if several have.
struct error *own_folder_map(const char *path, bool (*matches)(struct bytes start),
                             mapped_files *files) MUST_CHECK;
