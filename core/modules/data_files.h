// This file finds the files that a target names and that are no modules. Most of its functions are
// declared in core/api/modules.h.
#pragma once

#include "core/modules/module.h"

// This opens a mapped file that has no build ID to check, at its own path under the sysroot.
struct error *data_file_open(const struct search_paths *paths, const char *path,
                             struct mapped_file *file) MUST_CHECK;
