// This file fetches a file from a symbol server.
#pragma once

#include "core/base/progress.h"

// This writes the file whole or not at all, and makes its folders. It fails with ERROR_NOT_FOUND if
// the server answers that it has no such file, and with ERROR_OS if it does not answer.
struct error *download_file(const char *url, const char *path, struct progress *progress)
    MUST_CHECK;
