#include "runtimes/dotnet/recorder/trace_file.h"

#include <errno.h>

#include "runtimes/dotnet/eventpipe/diagnostic_port.h"
#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

enum {
    TRACE_VERSION = 4,
    BLOCK_VERSION = 2,
    RECORDS_HEADER_SIZE = 20,
};

static void put(struct text *text, uint64_t number, size_t size)
{
    diagnostic_append_number(text, number, size);
}

static struct error *write_bytes(struct trace_file *file, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = write(file->descriptor, bytes.data + done, bytes.size - done);
        if (size < 0 && errno != EINTR)
            return error_os(errno, "cannot write the recording");
        done += size > 0 ? (size_t)size : 0;
    }
    file->size += bytes.size;
    return NULL;
}

// The object's contents are a head and then a body.
static struct error *write_object(struct trace_file *file, const char *name,
                                  const struct text *head, struct bytes body)
{
    AUTO_TEXT struct text start = {0};
    bool is_trace = string_equal(name, "Trace");
    TRY(text_check(head));
    put(&start, TAG_BEGIN | TAG_BEGIN << 8 | TAG_NULL << 16, 3);
    put(&start, is_trace ? TRACE_VERSION : BLOCK_VERSION, sizeof(uint32_t));
    put(&start, is_trace ? TRACE_VERSION : BLOCK_VERSION, sizeof(uint32_t));
    put(&start, strlen(name), sizeof(uint32_t));
    text_append(&start, name);
    put(&start, TAG_END, 1);
    if (!is_trace) {
        put(&start, head->length + body.size, sizeof(uint32_t));
        put(&start, 0, -(file->size + start.length) % BLOCK_ALIGNMENT);
    }
    text_append_bytes(&start, head->data, head->length);
    TRY(text_check(&start));
    TRY(write_bytes(file, text_bytes(&start)));
    TRY(write_bytes(file, body));
    return write_bytes(file, (struct bytes){&(uint8_t){TAG_END}, 1});
}

struct error *trace_file_begin(struct trace_file *file, const struct nettrace_header *header)
{
    static const char preamble[] = NETTRACE_MAGIC "\x14\0\0\0" NETTRACE_SERIALIZER;
    AUTO_TEXT struct text trace = {0};
    struct timespec instant = timespec_from_ns(header->epoch_ns);
    struct tm time = {0};
    gmtime_r(&instant.tv_sec, &time);
    const long calendar[] = {
        time.tm_year + 1900, time.tm_mon + 1, time.tm_wday, time.tm_mday,
        time.tm_hour,        time.tm_min,     time.tm_sec,  instant.tv_nsec / (long)NS_PER_MS};
    array_each (part, calendar)
        put(&trace, (uint64_t)*part, sizeof(uint16_t));
    put(&trace, header->time_ns, sizeof(uint64_t));
    put(&trace, NS_PER_SECOND, sizeof(uint64_t));
    put(&trace, sizeof(uint64_t), sizeof(uint32_t));
    put(&trace, header->pid, sizeof(uint32_t));
    put(&trace, header->processors, sizeof(uint32_t));
    put(&trace, header->sampling_period_ns, sizeof(uint32_t));
    TRY(write_bytes(file, (struct bytes){(const uint8_t *)preamble, sizeof(preamble) - 1}));
    return write_object(file, "Trace", &trace, (struct bytes){0});
}

static void begin_records(struct text *head, uint64_t first_ns, uint64_t last_ns)
{
    put(head, RECORDS_HEADER_SIZE, sizeof(uint16_t));
    put(head, BLOCK_IS_COMPRESSED, sizeof(uint16_t));
    put(head, first_ns, sizeof(uint64_t));
    put(head, last_ns, sizeof(uint64_t));
}

struct error *trace_file_add_type(struct trace_file *file, uint32_t key, struct bytes description)
{
    AUTO_TEXT struct text head = {0};
    begin_records(&head, 0, 0);
    put(&head, HAS_SIZE, 1);
    text_append_varint(&head, 0); // This is its time.
    text_append_varint(&head, sizeof(key) + description.size);
    put(&head, key, sizeof(key));
    return write_object(file, "MetadataBlock", &head, description);
}

struct error *trace_file_add_segment(struct trace_file *file, const struct segment_summary *summary,
                                     struct bytes stacks, struct bytes events)
{
    AUTO_TEXT struct text head = {0};
    if (events.size) {
        put(&head, 1, sizeof(uint32_t));
        put(&head, summary->stack_count, sizeof(uint32_t));
        TRY(write_object(file, "StackBlock", &head, stacks));
        text_truncate(&head, 0);
        begin_records(&head, summary->first_ns, summary->last_ns);
        TRY(write_object(file, "EventBlock", &head, events));
        text_truncate(&head, 0);
    }
    put(&head, summary->last_ns, sizeof(uint64_t));
    put(&head, 1, sizeof(uint32_t));
    put(&head, summary->writer, sizeof(uint64_t));
    put(&head, summary->numbers, sizeof(uint32_t));
    return summary->numbers ? write_object(file, "SPBlock", &head, (struct bytes){0}) : NULL;
}

struct error *trace_file_take_segment(struct trace_file *file, struct segment *segment)
{
    TRY(trace_file_add_segment(file, &segment->summary, text_bytes(&segment->stacks),
                               text_bytes(&segment->events)));
    segment_restart(segment);
    return NULL;
}

struct error *trace_file_end(struct trace_file *file)
{
    return write_bytes(file, (struct bytes){&(uint8_t){TAG_NULL}, 1});
}
