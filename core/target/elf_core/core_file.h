// ELF core dumps, as the kernel, gcore and createdump write them. Opening reads headers and notes.
#pragma once

#include "core/base/progress.h"
#include "core/target/target.h"

// It may be packed; see unpack.h.
struct error *core_file_open(const char *path, struct progress *progress, struct target **result)
    MUST_CHECK;

// The first part of a mapping's range that is no hole in the dump's file. What precedes it is
// zeros.
struct address_range core_file_find_stored(struct target *target, struct address_range range);

// Whether the file is an ELF program or library rather than a dump.
bool file_is_executable(const char *path);
