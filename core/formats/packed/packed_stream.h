// A packed stream reads what a file or a pipe holds, in order: plain, compressed with zstd, lz4, xz
// or gzip, or inside a zip archive or a crash report of apport's. Every checksum that the format
// has is checked.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

struct packed_stream;

// The stream takes the source, even if this fails. The path is for messages, and must outlive it.
struct error *packed_stream_create(FILE *source, const char *path, struct packed_stream **result)
    MUST_CHECK;
void packed_stream_destroy(struct packed_stream *stream);

// This gives fewer bytes than the buffer holds only at the end. A stream that ends early is no
// error.
struct error *packed_stream_read(struct packed_stream *stream, void *buffer, size_t capacity,
                                 size_t *size) MUST_CHECK;

bool packed_stream_is_compressed(const struct packed_stream *stream);
bool packed_stream_is_zip(const struct packed_stream *stream);

// A stream of a zip archive begins at its first file, and this goes on to the next one. The result
// is false if there is none.
bool packed_stream_next_file(struct packed_stream *stream);

// This says whether the input ended before the compressed data did, and so before its checksum.
// Damage can look like that too.
bool packed_stream_ended_early(const struct packed_stream *stream);

static inline void packed_stream_destroy_indirect(struct packed_stream **stream)
{
    packed_stream_destroy(*stream);
}

#define AUTO_PACKED_STREAM CLEANUP(packed_stream_destroy_indirect)
