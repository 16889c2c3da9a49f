// This file encodes HPROF, version 1.0.2, with 8-byte identifiers. The format has big-endian
// records, some of which are segments of the heap's own, smaller records.
#pragma once

#include <stdio.h>

#include "core/plugin.h"

enum hprof_tag {
    HPROF_STRING = 0x01,
    HPROF_LOAD_CLASS = 0x02,
    HPROF_STACK_TRACE = 0x05,
    HPROF_SEGMENT = 0x1c,
    HPROF_END = 0x2c,
};

enum {
    HPROF_ID = 8,
    HPROF_TRACE = 1, // This is the number of the one, empty stack trace.
};

// Failures to write show in the file's error indicator. A zeroed stream needs only its file.
struct hprof_stream {
    FILE *file;
    struct text pending; // It is the record that is being made.
    struct map strings;  // It has those that were written. A string's identifier is its address.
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

// This writes the string, once, between records. The string must outlive the stream.
struct error *hprof_declare_string(struct hprof_stream *stream, const char *string) MUST_CHECK;
uint64_t hprof_string_id(const struct hprof_stream *stream, const char *string);
