// Temporary files are private and have no name, so they are gone when they are closed, even if
// coredig is killed.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

// The result is TMPDIR, or else a folder that is likely to be on a disk.
const char *temporary_folder(void);

// The result is a descriptor, or -1 with errno set.
int temporary_file_open(void);

// This writes to a part of the file that is still a hole, and leaves pages of zeros so. After a
// failure the result is false, and errno is set.
bool temporary_file_write(int file, uint64_t offset, struct bytes bytes);

// This opens the folder `coredig-UID` in another, and checks that only this user can enter it. It
// fails with ERROR_NOT_FOUND if there is none. The caller closes the descriptor, even after a
// failure.
struct error *private_folder_open(const char *parent, bool makes, int *folder) MUST_CHECK;
