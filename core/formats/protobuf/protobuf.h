// This file reads and writes the wire format of protocol buffers. It knows no message's schema.
#pragma once

#include "core/base/text.h"

// The number is written as a varint, as bools, enums and most integers are.
void protobuf_append_number(struct text *message, unsigned field, uint64_t number);
void protobuf_append_fixed64(struct text *message, unsigned field, uint64_t number);
void protobuf_append_double(struct text *message, unsigned field, double number);

// A string must be UTF-8, so invalid bytes and control characters are written as escapes.
void protobuf_append_string(struct text *message, unsigned field, const char *string);

// This leaves the inner message empty.
void protobuf_append_message(struct text *message, unsigned field, struct text *inner);

// Messages are stored and sent compressed with gzip.
struct error *protobuf_compress(const struct text *message, struct text *packed) MUST_CHECK;

struct protobuf_field {
    uint64_t number;
    uint64_t value;
    struct bytes bytes; // These are a message, a string, or one or several varints.
};

// The result is false at the end of the message, and at damage, which is an overrun.
bool protobuf_next_field(struct cursor *message, struct protobuf_field *field);

// A number that is left out is 0.
uint64_t protobuf_number_in(struct bytes message, unsigned field);
