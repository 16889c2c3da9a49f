// This is a target for a file that only a plugin can read; see core/api/own_file.h.
#pragma once

#include "core/api/own_file.h"
#include "core/target/dump_format.h"
#include "core/target/own_folder.h"

// This is like `open` in struct dump_format.
struct error *own_file_open(struct dump_file *file, struct progress *progress,
                            struct target **result) MUST_CHECK;

// This takes the files, of which there is at least one.
struct error *own_file_open_folder(mapped_files *parts, struct target **result) MUST_CHECK;

bool target_is_own_file(const struct target *target);

// The result is NULL for any other kind of target.
const struct file_contents *target_contents(const struct target *target);
