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

// An integer is a varint whose ninth byte, if it has one, gives all of its eight bits. This reads
// one where all nine are known to be there, and moves past it.
static inline __attribute__((always_inline)) uint64_t jfr_integer_at(const uint8_t **next)
{
    const uint8_t *start = *next;
    uint64_t value = 0;
    uint64_t flags = 0; // These bits of the value only said that more follows.
#pragma GCC unroll 8
    for (unsigned i = 0; i < JFR_LONGEST_INTEGER - 1; i++) {
        value += (uint64_t)start[i] << 7 * i;
        if (start[i] < VARINT_MORE) {
            *next += i + 1;
            return value - flags;
        }
        flags += (uint64_t)VARINT_MORE << 7 * i;
    }
    *next += JFR_LONGEST_INTEGER;
    return value - flags + ((uint64_t)start[JFR_LONGEST_INTEGER - 1] << 56);
}

static inline __attribute__((always_inline)) uint64_t jfr_integer(struct cursor *cursor)
{
    if (UNLIKELY(cursor->offset + JFR_LONGEST_INTEGER > cursor->bytes.size)) {
        struct cursor copy = *cursor; // A cursor whose address no call sees stays in registers.
        uint64_t value = jfr_integer_near_end(&copy);
        *cursor = copy;
        return value;
    }
    const uint8_t *next = cursor->bytes.data + cursor->offset;
    uint64_t value = jfr_integer_at(&next);
    cursor->offset = (size_t)(next - cursor->bytes.data);
    return value;
}

void jfr_skip_integers(struct cursor *cursor, uint64_t count);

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
