#include "runtimes/dotnet/stack/bit_stream.h"

#include <limits.h>

enum {
    WIDEST_NUMBER = 32
};

static uint64_t take_bit(struct bit_stream *stream)
{
    uint64_t address = stream->address + stream->position / CHAR_BIT;
    uint64_t block = address - address % BIT_STREAM_BLOCK;
    if (!stream->has_failed && block != stream->block_address) {
        stream->has_failed =
            error_consume(stream->read(stream->context, block, BIT_STREAM_BLOCK, stream->block));
        stream->block_address = block;
    }
    stream->has_failed |= block == 0;
    if (stream->has_failed)
        return 0;
    return stream->block[address - block] >> stream->position++ % CHAR_BIT & 1;
}

uint64_t bits_take(struct bit_stream *stream, unsigned count)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value |= take_bit(stream) << i;
    return value;
}

static uint64_t take_groups(struct bit_stream *stream, unsigned width, unsigned *length)
{
    uint64_t value = 0;
    for (*length = 0; *length < WIDEST_NUMBER;) {
        value |= bits_take(stream, width) << *length;
        *length += width;
        if (!take_bit(stream))
            return value;
    }
    stream->has_failed = true;
    return 0;
}

uint32_t bits_take_unsigned(struct bit_stream *stream, unsigned width)
{
    unsigned length;
    return (uint32_t)take_groups(stream, width, &length);
}

int32_t bits_take_signed(struct bit_stream *stream, unsigned width)
{
    unsigned length;
    uint64_t value = take_groups(stream, width, &length);
    return (int32_t)sign_extend(value, length);
}
