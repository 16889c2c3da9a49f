// This file writes pprof's profile.proto, with the little of protocol buffers that it needs.

#include <zlib.h>

#include "core/base/clock.h"
#include "core/base/unicode.h"
#include "core/base/varint.h"
#include "core/profile/formats.h"
#include "core/profile/pprof_fields.h"

enum {
    GZIP_WINDOW = 16 + MAX_WBITS,
    MEMORY_LEVEL = 8,
};

struct encoder {
    struct text whole;
    struct text message; // This message is on its way into the whole.
    uint64_t strings;
};

static void append_varint(struct text *text, uint64_t number)
{
    for (; number >= VARINT_MORE; number /= VARINT_MORE)
        text_append_char(text, (char)(number % VARINT_MORE | VARINT_MORE));
    text_append_char(text, (char)number);
}

static void append_number(struct text *text, unsigned field, uint64_t number)
{
    append_varint(text, field << WIRE_TYPE_BITS);
    append_varint(text, number);
}

// This leaves the message empty.
static void append_message(struct text *text, unsigned field, struct text *message)
{
    append_varint(text, field << WIRE_TYPE_BITS | WIRE_BYTES);
    append_varint(text, message->length);
    text_append_bytes(text, message->data, message->length);
    text->exhausted |= message->exhausted;
    text_truncate(message, 0);
}

// The result is the string's index in the table of strings.
static uint64_t add_string(struct encoder *encoder, const char *string)
{
    AUTO_TEXT struct text valid = {0};
    text_append_escaped_string(&valid, string, 0);
    append_message(&encoder->whole, PROFILE_STRING, &valid);
    return encoder->strings++;
}

static void add_sample_type(struct encoder *encoder, const char *name, const char *unit)
{
    append_number(&encoder->message, VALUE_TYPE_NAME, add_string(encoder, name));
    append_number(&encoder->message, VALUE_TYPE_UNIT, add_string(encoder, unit));
    append_message(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

// A frame is one function and one location, whose ids count from 1.
static void add_frame(struct encoder *encoder, const struct profile_frame *frame)
{
    AUTO_TEXT struct text line = {0};
    append_number(&encoder->message, FUNCTION_ID, frame->index + 1);
    append_number(&encoder->message, FUNCTION_NAME, add_string(encoder, frame->name));
    append_message(&encoder->whole, PROFILE_FUNCTION, &encoder->message);
    append_number(&line, LINE_FUNCTION, frame->index + 1);
    append_number(&encoder->message, LOCATION_ID, frame->index + 1);
    append_message(&encoder->message, LOCATION_LINE, &line);
    append_message(&encoder->whole, PROFILE_LOCATION, &encoder->message);
}

static void add_sample(struct encoder *encoder, const struct profile *profile, uint32_t leaf)
{
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t at = leaf; at != PROFILE_TOP; at = nodes[at].parent)
        append_number(&encoder->message, SAMPLE_LOCATION, nodes[at].frame + 1);
    append_number(&encoder->message, SAMPLE_VALUE,
                  nodes[leaf].self * (profile->unit == WEIGHT_MICROSECONDS ? NS_PER_US : 1));
    if (profile->period_ns)
        append_number(&encoder->message, SAMPLE_VALUE, nodes[leaf].self * profile->period_ns);
    append_message(&encoder->whole, PROFILE_SAMPLE, &encoder->message);
}

static struct error *compress_text(const struct text *plain, struct text *packed)
{
    z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length};
    if (plain->exhausted || plain->length > INT32_MAX ||
        deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory();
    for (int status = Z_OK; status == Z_OK;) {
        Bytef block[16 * KIB];
        stream.next_out = block;
        stream.avail_out = sizeof(block);
        status = deflate(&stream, Z_FINISH);
        text_append_bytes(packed, block, sizeof(block) - stream.avail_out);
    }
    deflateEnd(&stream);
    return text_check(packed);
}

struct error *profile_append_pprof(const struct profile *profile, const char *name,
                                   struct text *packed)
{
    static const char *const units[] = {
        [WEIGHT_SAMPLES] = "count",
        [WEIGHT_BYTES] = "bytes",
        [WEIGHT_MICROSECONDS] = "nanoseconds",
        [WEIGHT_EVENTS] = "count",
    };
    struct encoder encoder = {0};
    add_string(&encoder, "");
    add_sample_type(&encoder, name, units[profile->unit]);
    if (profile->period_ns)
        add_sample_type(&encoder, "cpu", "nanoseconds");
    vector_each (frame, &profile->frames)
        add_frame(&encoder, *frame);
    for (uint32_t leaf = 0; leaf < profile->nodes.count; leaf++) {
        if (profile->nodes.items[leaf].self)
            add_sample(&encoder, profile, leaf);
    }
    struct error *error = compress_text(&encoder.whole, packed);
    text_deinit(&encoder.whole);
    text_deinit(&encoder.message);
    return error;
}
