// This file fetches files by build ID from the servers that DEBUGINFOD_URLS names. libdebuginfod is
// loaded only if that is set, since it brings a network stack with it.
#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/base/text.h"

bool debuginfod_is_wanted(void);

// This appends the path of the copy in the user's cache, or nothing if no server has the file.
struct error *debuginfod_fetch(struct bytes build_id, bool is_debug_file, struct progress *progress,
                               struct text *path) MUST_CHECK;
