// A varint has seven bits of a number in each byte, the lowest first. A byte's high bit says that
// another follows.
#pragma once

#include "core/base/bytes.h"

enum {
    VARINT_MORE = 0x80
};

// One of more than ten bytes counts as an overrun.
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= byte % VARINT_MORE << shift;
        if (byte < VARINT_MORE)
            return value;
    }
    cursor->overrun = true;
    return 0;
}
