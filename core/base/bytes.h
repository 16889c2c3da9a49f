// This header has ranges of bytes, unaligned little-endian loads, and a cursor that cannot leave
// its buffer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

// This gives as much of [offset, offset + size) as the whole has.
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size)
        return (struct bytes){0};
    uint64_t left = whole.size - offset;
    return (struct bytes){whole.data + offset, size < left ? size : left};
}

static inline bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0);
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix)
{
    return bytes_equal(bytes_slice(bytes, 0, prefix.size), prefix);
}

static inline bool bytes_are_zeros(struct bytes bytes)
{
    return !bytes.size ||
           (!bytes.data[0] && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

// This gives the first run of pages from `start` on that are not all zeros. The result is empty if
// there is none.
static inline struct bytes bytes_next_used(struct bytes whole, size_t start, size_t page_size)
{
    while (start < whole.size && bytes_are_zeros(bytes_slice(whole, start, page_size)))
        start += page_size;
    size_t end = start;
    while (end < whole.size && !bytes_are_zeros(bytes_slice(whole, end, page_size)))
        end += page_size;
    return bytes_slice(whole, start, end - start);
}

static inline uint64_t load_u64(const void *source)
{
    uint64_t value;
    memcpy(&value, source, sizeof(value));
    return value;
}

static inline uint32_t load_u32(const void *source)
{
    uint32_t value;
    memcpy(&value, source, sizeof(value));
    return value;
}

static inline uint16_t load_u16(const void *source)
{
    uint16_t value;
    memcpy(&value, source, sizeof(value));
    return value;
}

// This keeps the low `width` bits. The width is from 1 to 64.
static inline uint64_t zero_extend(uint64_t value, unsigned width)
{
    return value << (64 - width) >> (64 - width);
}

static inline int64_t sign_extend(uint64_t value, unsigned width)
{
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

// A read past the end yields nothing and sets `overrun`, so that a record is checked once.
struct cursor {
    struct bytes bytes;
    size_t offset;
    bool overrun;
};

static inline struct cursor cursor_at(struct bytes bytes, size_t offset)
{
    return (struct cursor){.bytes = bytes, .offset = offset, .overrun = offset > bytes.size};
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return !cursor->overrun && cursor->offset < cursor->bytes.size;
}

static inline const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->overrun || size > cursor->bytes.size - cursor->offset) {
        cursor->overrun = true;
        return NULL;
    }
    const uint8_t *taken = cursor->bytes.data ? cursor->bytes.data + cursor->offset : NULL;
    cursor->offset += size;
    return taken;
}

// This reads an integer of one to eight bytes.
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *source = cursor_take(cursor, size);
    if (source)
        memcpy(&value, source, size);
    return value;
}

// This reads a NUL-terminated string. The result is NULL if the bytes end before the NUL.
static inline const char *cursor_string(struct cursor *cursor)
{
    if (!cursor_has_more(cursor)) {
        cursor->overrun = true;
        return NULL;
    }
    const char *start = (const char *)cursor->bytes.data + cursor->offset;
    size_t length = strnlen(start, cursor->bytes.size - cursor->offset);
    return (const char *)cursor_take(cursor, length + 1);
}
