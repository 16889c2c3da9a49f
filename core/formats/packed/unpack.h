// This function makes a dump readable in place, however it arrives: plain, compressed with zstd,
// lz4, xz or gzip, inside a zip archive or a crash report of apport's, or from a pipe. All but the
// first are unpacked to a sparse temporary file. A stream that ends early gives a dump that was cut
// off.
#pragma once

#include "core/base/progress.h"

// The path is the user's, never a dump's; "-" is standard input. The caller closes the file. A dump
// is unverified if its compressed stream ended before the checksum.
struct error *unpack_dump(const char *path, struct progress *progress, int *descriptor,
                          bool *is_unverified) MUST_CHECK;
