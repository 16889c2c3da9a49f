// This file reads ELF core dumps, as the kernel, gcore and createdump write them. Opening reads
// headers and notes.
#pragma once

#include "core/base/progress.h"
#include "core/target/target.h"

// The dump may be packed; see core/formats/packed/unpack.h.
struct error *core_file_open(const char *path, struct progress *progress, struct target **result)
    MUST_CHECK;
