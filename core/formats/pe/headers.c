// This file reads an image's headers, and finds its parts.

#include <inttypes.h>

#include "core/formats/pe/pe.h"

enum {
    HEADER_POINTER = 0x3c,
    IS_LIBRARY = 0x2000,
    WIDE_MAGIC = 0x20b,

    // These offsets count from the start of the optional header.
    WIDE_BASE = 24,
    NARROW_BASE = 28,
    IMAGE_SIZE = 56,
    HEADERS_SIZE = 60,
    NARROW_DIRECTORIES = 96,
    WIDE_DIRECTORIES = 112,
    LARGEST_OPTIONAL_HEADER = WIDE_DIRECTORIES + PE_DIRECTORY_COUNT * sizeof(struct pe_directory),
};

struct file_header {
    char signature[4];
    uint16_t machine;
    uint16_t section_count;
    uint32_t stamp;
    uint32_t unused[2];
    uint16_t optional_size;
    uint16_t characteristics;
};

static void parse_optional_header(const uint8_t *header, struct pe_image *image)
{
    bool is_wide = load_u16(header) == WIDE_MAGIC;
    const uint8_t *directories = header + (is_wide ? WIDE_DIRECTORIES : NARROW_DIRECTORIES);
    uint64_t count = min_u64(load_u32(directories - sizeof(uint32_t)), PE_DIRECTORY_COUNT);
    image->preferred_base = is_wide ? load_u64(header + WIDE_BASE) : load_u32(header + NARROW_BASE);
    image->size = load_u32(header + IMAGE_SIZE);
    image->headers_size = load_u32(header + HEADERS_SIZE);
    memset(image->directories, 0, sizeof(image->directories));
    memcpy(image->directories, directories, count * sizeof(struct pe_directory));
}

struct error *pe_read_headers(struct pe_image *image)
{
    struct pe_memory memory = image->memory;
    uint32_t offset;
    struct file_header file;
    uint8_t optional[LARGEST_OPTIONAL_HEADER] = {0};
    TRY(memory.read(memory.context, image->base + HEADER_POINTER, sizeof(offset), &offset));
    TRY(memory.read(memory.context, image->base + offset, sizeof(file), &file));
    if (memcmp(file.signature, "PE\0", sizeof(file.signature)) != 0 || file.section_count == 0 ||
        file.section_count > PE_MOST_SECTIONS || file.optional_size < NARROW_DIRECTORIES)
        return error_create(ERROR_CORRUPT, "the image at 0x%" PRIx64 " has no PE headers",
                            image->base);
    uint64_t next = image->base + offset + sizeof(file);
    TRY(memory.read(memory.context, next, min_u64(file.optional_size, sizeof(optional)), optional));
    TRY(memory.read(memory.context, next + file.optional_size,
                    file.section_count * sizeof(struct pe_section), image->sections));
    parse_optional_header(optional, image);
    image->file_header = (struct address_range){image->base + offset, next};
    image->stamp = file.stamp;
    image->is_library = file.characteristics & IS_LIBRARY;
    image->section_count = file.section_count;
    return NULL;
}

static struct error *read_file(void *context, uint64_t address, size_t size, void *buffer)
{
    struct bytes bytes = bytes_slice(*(const struct bytes *)context, address, size);
    if (bytes.size < size)
        return error_create(ERROR_CORRUPT, "the image's file is cut off");
    if (size > 0)
        memcpy(buffer, bytes.data, size);
    return NULL;
}

struct error *pe_image_of_file(const struct bytes *file, struct pe_image *image)
{
    *image = (struct pe_image){.memory = {read_file, (void *)file}, .is_flat = true};
    return pe_read_headers(image);
}

uint64_t pe_locate(const struct pe_image *image, uint32_t address)
{
    for (size_t i = 0; image->is_flat && i < image->section_count; i++) {
        const struct pe_section *section = &image->sections[i];
        if (address - section->address < section->file_size)
            return image->base + section->file_offset + (address - section->address);
    }
    return image->base + address;
}

const struct pe_section *pe_section_at(const struct pe_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const struct pe_section *section = &image->sections[i];
        if (address - section->address < align_up(section->size, SMALLEST_PAGE))
            return section;
    }
    return NULL;
}

// Linkers put the addresses of imports, which the loader fills in, among the constants.
struct address_range pe_constant_part(const struct pe_image *image, uint64_t address)
{
    const struct pe_section *section = pe_section_at(image, address);
    struct address_range part = {0, image->headers_size};
    if (section)
        part = (struct address_range){section->address,
                                      section->address + align_up(section->size, SMALLEST_PAGE)};
    struct pe_directory imports = image->directories[PE_IMPORT_ADDRESSES];
    if (address < imports.address)
        part.end = min_u64(part.end, imports.address);
    else
        part.start = max_u64(part.start, (uint64_t)imports.address + imports.size);
    part.end = min_u64(part.end, image->size);
    bool is_constant = address >= part.start && address < part.end &&
                       !(section && (section->flags & PE_SECTION_WRITABLE));
    return is_constant ? part : (struct address_range){0};
}
