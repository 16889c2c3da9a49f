// Temporary files are private and have no name, so they are gone when they are closed, even if
// coredig is killed.
#pragma once

#include "core/base/error.h"

// The result is TMPDIR, or else a folder that is likely to be on a disk.
const char *temporary_folder(void);

// The result is a descriptor, or -1 with errno set.
int temporary_file_open(void);
