// These functions read JFR's integers, reals and strings.
#pragma once

#include <endian.h>

#include "core/plugin.h"

enum {
    JFR_LONGEST_INTEGER = 9
};

enum jfr_string_form {
    STRING_NULL,
    STRING_EMPTY,
    STRING_POOLED,
    STRING_UTF8,
    STRING_UTF16, // Each unit is an integer.
    STRING_LATIN1,
};

uint64_t jfr_integer_near_end(struct cursor *cursor);

// An integer is a varint whose ninth byte, if it has one, gives all of its eight bits.
static inline uint64_t jfr_integer(struct cursor *cursor)
{
    if (UNLIKELY(cursor->offset + JFR_LONGEST_INTEGER > cursor->bytes.size))
        return jfr_integer_near_end(cursor);
    const uint8_t *start = cursor->bytes.data + cursor->offset;
    if (*start < VARINT_MORE) {
        cursor->offset++;
        return *start;
    }
    // Lengths vary too much for a loop to be predicted, so the bits are gathered all at once.
    uint64_t word = load_u64(start);
    uint64_t ends = ~word & UINT64_C(0x8080808080808080);
    cursor->offset += ends ? (unsigned)__builtin_ctzll(ends) / 8 + 1 : JFR_LONGEST_INTEGER;
    word &= (ends ^ (ends - 1)) & UINT64_C(0x7f7f7f7f7f7f7f7f);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    word = (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
    return ends ? word : word | (uint64_t)start[8] << 56;
}

// This reads how many items follow. Each takes at least a byte, so a larger count is an overrun.
static inline uint64_t jfr_count(struct cursor *cursor)
{
    uint64_t count = jfr_integer(cursor);
    if (!cursor->overrun && count <= cursor->bytes.size - cursor->offset)
        return count;
    cursor->overrun = true;
    return 0;
}

// This reads an integer of one to eight bytes, the highest first.
static inline uint64_t jfr_big_endian(struct cursor *cursor, size_t size)
{
    return be64toh(cursor_unsigned(cursor, size)) >> (64 - 8 * size);
}

// This appends the characters, unless the text is NULL. A pooled string has only its `key` here.
enum jfr_string_form jfr_string(struct cursor *cursor, struct text *text, uint64_t *key);
