// A framed file is a zstd file with a seek table, whose frames are unpacked when they are first
// needed. They are kept in memory, and once there are many, in a sparse temporary file. Any thread
// may read. A frame that fails its checksum gives ERROR_CORRUPT.
#pragma once

#include "core/api/target.h"

struct framed_file;

// The result is NULL unless the path names such a file. The path is not copied.
struct error *framed_file_open(const char *path, struct framed_file **result) MUST_CHECK;
void framed_file_destroy(struct framed_file *file);

// This is where the unpacked file lies. Only what one of the next two has given may be read.
struct bytes framed_file_bytes(const struct framed_file *file);

// This unpacks all of a part of those bytes.
struct error *framed_file_unpack(struct framed_file *file, struct bytes part) MUST_CHECK;

// The window has a part of those bytes. This unpacks the start of it, and cuts off the rest. A
// streamed window may get a copy instead, and nothing is kept.
struct error *framed_file_fill(struct framed_file *file, struct window *window) MUST_CHECK;
