// This file reads numbers that are packed bit by bit, the lowest first, in a target's memory.
// Nothing says where such a stream ends, so it is read a block at a time.
#pragma once

#include "core/plugin.h"

enum {
    BIT_STREAM_BLOCK = 256 // Blocks are aligned, so none crosses a page.
};

typedef struct error *memory_reader(void *context, uint64_t address, size_t size, void *buffer);

struct bit_stream {
    memory_reader *read;
    void *context;
    uint64_t address;
    uint64_t position; // The position counts bits from the address.
    bool has_failed;   // Memory was missing or a number too long. Every bit is 0 from then on.

    uint64_t block_address;
    uint8_t block[BIT_STREAM_BLOCK];
};

// The count is at most 64.
uint64_t bits_take(struct bit_stream *stream, unsigned count);

// These numbers come in groups of `width` bits, each followed by a bit that says if more follow.
uint32_t bits_take_unsigned(struct bit_stream *stream, unsigned width);
int32_t bits_take_signed(struct bit_stream *stream, unsigned width);
