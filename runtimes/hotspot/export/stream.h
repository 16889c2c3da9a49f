// This file encodes HPROF, version 1.0.2, with 8-byte ids.
#pragma once

#include <stdio.h>

#include "runtimes/hotspot/hprof/file/format.h"

enum {
    HPROF_ID = 8,
    HPROF_EMPTY_TRACE = 1, // This is the serial of the stack that every object has.
    HPROF_SEGMENT_SIZE = 1 << 20,
};

// Failures to write show in the file's error indicator. A zeroed stream needs only its file.
struct hprof_stream {
    FILE *file;
    struct text pending; // It is the record that is being made.
    struct map strings;  // It has copies of those that were written, whose addresses are their ids.
    struct arena arena;
};

void hprof_begin(struct hprof_stream *stream);
void hprof_stream_deinit(struct hprof_stream *stream);

static inline void hprof_put(struct hprof_stream *stream, uint64_t value, size_t size)
{
    uint64_t swapped = __builtin_bswap64(value);
    text_append_bytes(&stream->pending, (const uint8_t *)&swapped + sizeof(value) - size, size);
}

// This writes what has been put as one record, which `following` more bytes will complete.
struct error *hprof_end_record(struct hprof_stream *stream, enum hprof_tag tag, uint64_t following)
    MUST_CHECK;

// This writes what has been put as the next of those bytes.
struct error *hprof_continue_record(struct hprof_stream *stream) MUST_CHECK;

// This writes the string, once, between records.
struct error *hprof_declare_string(struct hprof_stream *stream, const char *string) MUST_CHECK;
uint64_t hprof_string_id(const struct hprof_stream *stream, const char *string);

// This ends the segment that is being made, if that is long enough.
struct error *hprof_end_full_segment(struct hprof_stream *stream) MUST_CHECK;
