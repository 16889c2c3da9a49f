// This function decides whether a file may be replaced by one that coredig writes. A dump or a
// program's file may not, whether it is plain or packed, unless coredig itself wrote it as the same
// kind of output.
#pragma once

#include "core/base/error.h"

enum output_kind {
    OUTPUT_RESULT, // The output is rows, a page or a profile.
    OUTPUT_SNAPSHOT,
    OUTPUT_HEAP_EXPORT,
};

// The check also passes if nothing is at the path, or something other than a file or a disk, such
// as a pipe.
struct error *output_check_replaceable(const char *path, enum output_kind kind) MUST_CHECK;
