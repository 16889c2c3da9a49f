// Private files without a name, which are gone when they are closed, even if coredig is killed.
#pragma once

#include "core/base/error.h"

// TMPDIR, or else one that is likely to be on a disk.
const char *temporary_folder(void);

// -1, with errno set, if it fails.
int temporary_file_open(void);
