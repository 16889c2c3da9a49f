// This file opens, reloads and closes a program, and owns all that the layers below build from one.
#pragma once

#include "core/program/program.h"

// This takes ownership of the target, whether or not it succeeds. A runtime that cannot be read is
// no failure: the native commands still work.
struct error *program_create(struct target *target, const struct program_options *options,
                             struct program **result) MUST_CHECK;

struct error *program_open_dump(const char *path, const struct program_options *options,
                                struct program **result) MUST_CHECK;

void program_destroy(struct program *program);

// This forgets what was read from memory that a running process changes.
void program_invalidate(struct program *program);

// This lists the modules and detects the runtime again, for a process whose code has changed.
struct error *program_reload(struct program *program) MUST_CHECK;
