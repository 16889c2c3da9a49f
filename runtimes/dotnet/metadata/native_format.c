#include "runtimes/dotnet/metadata/native_format.h"

#include <limits.h>

enum {
    LONGEST_PACKED = 4,
    MOST_BUCKET_BITS = 28,
    WIDTH_BITS = 2, // These bits are in the first byte of a hash table.
};

// The first byte's trailing ones count the bytes that follow. Four of them announce a plain uint32.
static uint32_t read_number(struct cursor *cursor, unsigned *width)
{
    uint64_t bits = cursor_unsigned(cursor, 1);
    unsigned extra = (unsigned)__builtin_ctzll(~bits);
    if (extra >= LONGEST_PACKED) {
        cursor->overrun |= extra > LONGEST_PACKED;
        *width = sizeof(uint32_t) * CHAR_BIT;
        return (uint32_t)cursor_unsigned(cursor, sizeof(uint32_t));
    }
    if (extra > 0)
        bits |= cursor_unsigned(cursor, extra) << CHAR_BIT;
    *width = (extra + 1) * (CHAR_BIT - 1);
    return (uint32_t)(bits >> (extra + 1));
}

uint32_t native_unsigned(struct cursor *cursor)
{
    unsigned width;
    return read_number(cursor, &width);
}

int32_t native_signed(struct cursor *cursor)
{
    unsigned width;
    uint32_t bits = read_number(cursor, &width);
    return (int32_t)sign_extend(bits, width);
}

// One byte gives the number of buckets and the width of their offsets, which follow. Buckets are
// adjacent lists of a hash byte and a relative offset, so all can be read in one pass.
struct error *native_hashtable_each(struct bytes table, native_entry_visitor *visit, void *context)
{
    struct cursor buckets = cursor_at(table, 0);
    uint64_t header = cursor_unsigned(&buckets, 1);
    size_t base = buckets.offset;
    size_t offset_size = (size_t)1 << zero_extend(header, WIDTH_BITS);
    uint64_t bucket_bits = header >> WIDTH_BITS;
    size_t first = base + cursor_unsigned(&buckets, offset_size);
    buckets = cursor_at(table, base + (offset_size << min_u64(bucket_bits, MOST_BUCKET_BITS)));
    size_t end = base + cursor_unsigned(&buckets, offset_size);

    struct cursor entries = cursor_at(table, first);
    while (!buckets.overrun && cursor_has_more(&entries) && entries.offset < end) {
        cursor_take(&entries, 1);
        size_t origin = entries.offset;
        struct cursor entry = cursor_at(table, origin + (size_t)(int64_t)native_signed(&entries));
        TRY(visit(context, &entry));
    }
    return buckets.overrun || entries.overrun
               ? error_create(ERROR_CORRUPT, "a table of the runtime is cut short")
               : NULL;
}
