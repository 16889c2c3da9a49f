// The files that commands write. Each appears whole or not at all, is readable by its owner alone,
// and never takes the place of a dump or a program.
#pragma once

#include "core/base/new_file.h"
#include "core/base/text.h"

// The caller commits and deinitialises it, as any new_file.
struct error *result_file_init(struct new_file *file, const char *path) MUST_CHECK;

// Fails unless the path could be written. Call it before any long work.
struct error *result_file_check(const char *path) MUST_CHECK;

struct error *result_file_write(const char *path, const struct text *contents) MUST_CHECK;
