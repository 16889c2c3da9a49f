#include "core/formats/protobuf/protobuf.h"

#include <zlib.h>

#include "core/base/unicode.h"
#include "core/base/varint.h"

enum {
    WIRE_TYPE_BITS = 3,
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_BYTES = 2,
    WIRE_32_BITS = 5,
};

enum {
    GZIP_WINDOW = 16 + MAX_WBITS,
    MEMORY_LEVEL = 8,
};

static void append_varint(struct text *text, uint64_t number)
{
    for (; number >= VARINT_MORE; number /= VARINT_MORE)
        text_append_char(text, (char)(number % VARINT_MORE | VARINT_MORE));
    text_append_char(text, (char)number);
}

void protobuf_append_number(struct text *message, unsigned field, uint64_t number)
{
    append_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
    append_varint(message, number);
}

void protobuf_append_fixed64(struct text *message, unsigned field, uint64_t number)
{
    append_varint(message, field << WIRE_TYPE_BITS | WIRE_64_BITS);
    text_append_bytes(message, &number, sizeof(number));
}

void protobuf_append_double(struct text *message, unsigned field, double number)
{
    protobuf_append_fixed64(message, field, load_u64(&number));
}

void protobuf_append_string(struct text *message, unsigned field, const char *string)
{
    AUTO_TEXT struct text valid = {0};
    text_append_escaped_string(&valid, string, 0);
    protobuf_append_message(message, field, &valid);
}

void protobuf_append_message(struct text *message, unsigned field, struct text *inner)
{
    append_varint(message, field << WIRE_TYPE_BITS | WIRE_BYTES);
    append_varint(message, inner->length);
    text_append_bytes(message, inner->data, inner->length);
    message->exhausted |= inner->exhausted;
    text_truncate(inner, 0);
}

struct error *protobuf_compress(const struct text *message, struct text *packed)
{
    z_stream stream = {.next_in = (Bytef *)message->data, .avail_in = (uInt)message->length};
    if (message->exhausted || message->length > INT32_MAX ||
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

bool protobuf_next_field(struct cursor *message, struct protobuf_field *field)
{
    if (!cursor_has_more(message))
        return false;
    uint64_t key = cursor_varint(message);
    uint64_t type = zero_extend(key, WIRE_TYPE_BITS);
    size_t start = message->offset;
    *field = (struct protobuf_field){.number = key >> WIRE_TYPE_BITS};
    if (type == WIRE_VARINT) {
        field->value = cursor_varint(message);
    } else if (type == WIRE_BYTES) {
        uint64_t size = cursor_varint(message);
        start = message->offset;
        cursor_take(message, size);
    } else if (type == WIRE_64_BITS || type == WIRE_32_BITS) {
        cursor_take(message, type == WIRE_64_BITS ? sizeof(uint64_t) : sizeof(uint32_t));
    } else {
        message->overrun = true;
    }
    field->bytes = bytes_slice(message->bytes, start, message->offset - start);
    return !message->overrun;
}

uint64_t protobuf_number_in(struct bytes message, unsigned field)
{
    uint64_t value = 0;
    struct cursor fields = cursor_at(message, 0);
    for (struct protobuf_field each; protobuf_next_field(&fields, &each);)
        value = each.number == field ? each.value : value;
    return value;
}
