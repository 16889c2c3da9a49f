#include "runtimes/hotspot/export/stream.h"

#include <time.h>

#define FORMAT HPROF_MAGIC "2"

enum {
    MILLISECONDS = 1000
};

void hprof_begin(struct hprof_stream *stream)
{
    text_append_bytes(&stream->pending, FORMAT, sizeof(FORMAT));
    hprof_put(stream, HPROF_ID, sizeof(uint32_t));
    hprof_put(stream, (uint64_t)time(NULL) * MILLISECONDS, sizeof(uint64_t));
}

void hprof_stream_deinit(struct hprof_stream *stream)
{
    text_deinit(&stream->pending);
    map_deinit(&stream->strings);
    arena_deinit(&stream->arena);
}

struct error *hprof_continue_record(struct hprof_stream *stream)
{
    TRY(text_check(&stream->pending));
    fwrite(text_string(&stream->pending), 1, stream->pending.length, stream->file);
    text_truncate(&stream->pending, 0);
    return NULL;
}

struct error *hprof_end_record(struct hprof_stream *stream, enum hprof_tag tag, uint64_t following)
{
    uint64_t length = stream->pending.length + following;
    struct {
        uint8_t tag;
        uint32_t time;
        uint32_t length;
    } __attribute__((packed)) header = {(uint8_t)tag, 0, __builtin_bswap32((uint32_t)length)};
    fwrite(&header, sizeof(header), 1, stream->file);
    return hprof_continue_record(stream);
}

struct error *hprof_declare_string(struct hprof_stream *stream, const char *string)
{
    if (map_get_name(&stream->strings, string))
        return NULL;
    char *kept = ALLOCATED(arena_string(&stream->arena, string));
    TRY(map_put_name(&stream->strings, kept, kept));
    hprof_put(stream, hprof_string_id(stream, string), HPROF_ID);
    text_append(&stream->pending, string);
    return hprof_end_record(stream, HPROF_STRING, 0);
}

uint64_t hprof_string_id(const struct hprof_stream *stream, const char *string)
{
    return (uintptr_t)map_get_name(&stream->strings, string);
}

struct error *hprof_end_full_segment(struct hprof_stream *stream)
{
    return stream->pending.length < HPROF_SEGMENT_SIZE ? NULL
                                                       : hprof_end_record(stream, HPROF_SEGMENT, 0);
}
