#include "core/formats/packed/seek_table.h"

#include "core/base/limits.h"

#define SKIPPABLE_MAGIC 0x184d2a5e
#define SEEKABLE_MAGIC 0x8f92eab1

// A file with larger frames is unpacked as a whole.
#define LARGEST_FRAME (16 * MIB)

enum {
    HAS_CHECKSUMS = 1 << 7
};

struct table_header {
    uint32_t magic;
    uint32_t size; // So many bytes follow.
};

struct table_entry {
    uint32_t packed_size;
    uint32_t size;
};

struct table_footer {
    uint32_t count;
    uint8_t flags;
    uint32_t magic;
} __attribute__((packed));

struct error *seek_table_read(struct bytes file, seek_table *table)
{
    struct table_header header;
    struct table_footer footer;
    if (file.size < sizeof(header) + sizeof(footer))
        return NULL;
    memcpy(&footer, file.data + file.size - sizeof(footer), sizeof(footer));
    size_t stride = sizeof(struct table_entry) + (footer.flags ? sizeof(uint32_t) : 0);
    uint64_t size = (uint64_t)footer.count * stride + sizeof(footer);
    if (footer.magic != SEEKABLE_MAGIC || (footer.flags & ~HAS_CHECKSUMS) ||
        size > file.size - sizeof(header))
        return NULL;
    const uint8_t *entries = file.data + file.size - size;
    memcpy(&header, entries - sizeof(header), sizeof(header));
    bool is_sound = header.magic == SKIPPABLE_MAGIC && header.size == size && footer.count > 0;
    struct frame_place next = {0};
    for (uint32_t i = 0; is_sound && i < footer.count; i++) {
        struct table_entry entry;
        memcpy(&entry, entries + i * stride, sizeof(entry));
        TRY(vector_push(table, next));
        next = (struct frame_place){next.start + entry.size, next.packed_start + entry.packed_size};
        is_sound = entry.size > 0 && entry.size <= LARGEST_FRAME && entry.packed_size > 0;
    }
    if (is_sound && next.packed_start == file.size - size - sizeof(header) &&
        next.start <= LIMIT_UNPACKED_SIZE)
        return vector_push(table, next);
    table->count = 0;
    return NULL;
}

void text_append_seek_table(struct text *text, const seek_table *table)
{
    struct table_footer footer = {.count = (uint32_t)table->count - 1, .magic = SEEKABLE_MAGIC};
    struct table_header header = {
        SKIPPABLE_MAGIC, (uint32_t)(footer.count * sizeof(struct table_entry) + sizeof(footer))};
    text_append_bytes(text, &header, sizeof(header));
    for (const struct frame_place *place = table->items; place < vector_last(table); place++) {
        struct table_entry entry = {(uint32_t)(place[1].packed_start - place->packed_start),
                                    (uint32_t)(place[1].start - place->start)};
        text_append_bytes(text, &entry, sizeof(entry));
    }
    text_append_bytes(text, &footer, sizeof(footer));
}
