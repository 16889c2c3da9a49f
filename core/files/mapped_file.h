// This file maps a regular file read-only. Paths often come from a dump, so a FIFO or a device is
// refused before it is opened. A zeroed mapped_file is closed.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

struct mapped_file {
    struct bytes bytes;
};

struct error *mapped_file_init(struct mapped_file *file, const char *path) MUST_CHECK;
// This maps the file of a descriptor, which stays the caller's. The path is for messages.
struct error *mapped_file_init_from(struct mapped_file *file, int descriptor, const char *path)
    MUST_CHECK;
void mapped_file_deinit(struct mapped_file *file);

#define AUTO_MAPPED_FILE CLEANUP(mapped_file_deinit)

struct error *file_open_regular(const char *path, int *result) MUST_CHECK;
