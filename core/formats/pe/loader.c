// This file makes of an image's file what Windows's loader does, but for its imports.

#include "core/formats/pe/pe.h"

// A relocation has its kind above its offset in a page.
enum {
    OFFSET_BITS = 12,
    RELOCATES_WORD = 10,
    BLOCK_HEADER_SIZE = 8,
};

static void copy_part(const struct pe_image *image, struct bytes part, uint64_t address,
                      uint8_t *loaded)
{
    if (part.size > 0 && address < image->size)
        memcpy(loaded + address, part.data, min_u64(part.size, image->size - address));
}

static void relocate(const struct pe_image *image, struct bytes table, uint64_t distance,
                     uint8_t *loaded)
{
    for (struct cursor blocks = cursor_at(table, 0); cursor_has_more(&blocks);) {
        uint64_t page = cursor_unsigned(&blocks, sizeof(uint32_t));
        uint64_t size = cursor_unsigned(&blocks, sizeof(uint32_t)) - BLOCK_HEADER_SIZE;
        const uint8_t *entries = cursor_take(&blocks, size);
        for (size_t at = 0; entries && at + sizeof(uint16_t) <= size; at += sizeof(uint16_t)) {
            uint16_t entry = load_u16(entries + at);
            uint64_t place = page + zero_extend(entry, OFFSET_BITS);
            if (entry >> OFFSET_BITS != RELOCATES_WORD || place + sizeof(uint64_t) > image->size)
                continue;
            uint64_t value = load_u64(loaded + place) + distance;
            memcpy(loaded + place, &value, sizeof(value));
        }
    }
}

void pe_load(const struct pe_image *image, struct bytes file, uint64_t base, uint8_t *loaded)
{
    copy_part(image, bytes_slice(file, 0, image->headers_size), 0, loaded);
    for (size_t i = 0; i < image->section_count; i++) {
        const struct pe_section *section = &image->sections[i];
        copy_part(image, bytes_slice(file, section->file_offset, section->file_size),
                  section->address, loaded);
    }
    struct pe_directory table = image->directories[PE_RELOCATIONS];
    relocate(image, bytes_slice(file, pe_locate(image, table.address), table.size),
             base - image->preferred_base, loaded);
}
