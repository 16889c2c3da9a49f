// This file tells whether a file is still the same, without reading it.
#pragma once

#include <stdint.h>

// This number changes when the file is written or replaced. It is 0 unless there is a regular file.
uint64_t file_identity(const char *path);
