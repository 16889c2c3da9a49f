// This file alone names the formats of dumps, and tells them apart by their content.
#pragma once

#include "core/plugin.h"
#include "core/target/dump_format.h"

// A file of another kind gets an error that says what it is, and what opens it.
struct error *dump_open(const char *path, const struct runtime *const *runtimes,
                        struct progress *progress, struct target **result) MUST_CHECK;
