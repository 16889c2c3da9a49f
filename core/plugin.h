// All that a plugin outside this tree includes. It defines `coredig_plugin`, and may call what
// core/plugin.list names. Of the structures that these headers declare, it may rely on those that
// the members of `struct runtime` fill in or visit; a program and a target are opaque to it.
#pragma once

#include "core/api/runtime.h"

extern const struct runtime coredig_plugin;

struct target *program_target(const struct program *program);

// Of any module, the executable first. Fails with ERROR_NOT_FOUND.
struct error *program_find_symbol(struct program *program, const char *name, uint64_t *address)
    MUST_CHECK;
