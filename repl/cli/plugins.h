// A session's runtimes are those of --plugin, in their order, and then the built-in ones.
#pragma once

#include "core/base/vector.h"
#include "core/plugin.h"

typedef VECTOR(const struct runtime *) runtime_list;

// The shared object stays loaded.
struct error *plugins_load(runtime_list *runtimes, const char *path) MUST_CHECK;

// This appends the built-in runtimes, and ends the list with NULL.
struct error *plugins_add_built_in(runtime_list *runtimes) MUST_CHECK;
