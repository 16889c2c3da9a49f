#include "runtimes/dotnet/coreclr/vm/image.h"

#include <inttypes.h>

#include "runtimes/dotnet/metadata/native_format.h"

enum {
    HEADER_POINTER = 0x3c,
    WIDE_MAGIC = 0x20b,
    // These three offsets count from the start of the optional header.
    IMAGE_SIZE = 56,
    NARROW_DIRECTORIES = 96,
    WIDE_DIRECTORIES = 112,
    DEBUG_DIRECTORY = 6,
    RUNTIME_DIRECTORY = 14,
    MOST_SECTIONS = 96,
};

struct file_header {
    char signature[4];
    uint16_t machine;
    uint16_t section_count;
    uint32_t stamp; // The stamp is a hash of the build, or else its time.
    uint32_t unused[2];
    uint16_t optional_size;
    uint16_t characteristics;
};

struct directory {
    uint32_t address;
    uint32_t size;
};

struct section {
    char name[8];
    uint32_t size;
    uint32_t address;
    uint32_t file_size;
    uint32_t file_offset;
    uint32_t unused[4];
};

struct runtime_header {
    uint32_t size;
    uint32_t version;
    struct directory metadata;
};

struct headers {
    uint64_t base;
    uint32_t image_size;
    struct directory debug;
    struct directory runtime;
    struct section sections[MOST_SECTIONS];
    size_t section_count;
};

struct error *image_span(struct coreclr *clr, uint64_t address, uint64_t size,
                         struct window *window)
{
    const struct mapping *mapping = target_find_mapping(clr->target, address);
    if (target_is_live(clr->target) || !mapping || !mapping->path ||
        target_held(clr->target, address, size) == size)
        return target_span(clr->target, address, size, window);
    struct bytes file;
    TRY(modules_find_data_file(program_modules(clr->program), mapping, &file));
    window->address = address;
    window->bytes = bytes_slice(file, mapping->file_offset + (address - mapping->start), size);
    return window->bytes.size == size ? NULL
                                      : error_fault(address, "is beyond the end of its file");
}

struct error *image_read(struct coreclr *clr, uint64_t address, size_t size, void *buffer)
{
    AUTO_WINDOW struct window window = {0};
    TRY(image_span(clr, address, size, &window));
    memcpy(buffer, window.bytes.data, size);
    return NULL;
}

struct error *image_take_number(struct coreclr *clr, uint64_t *address, uint32_t *number)
{
    uint8_t bytes[1 + sizeof(*number)];
    TRY(image_read(clr, *address, sizeof(bytes), bytes));
    struct cursor cursor = cursor_at((struct bytes){bytes, sizeof(bytes)}, 0);
    *number = native_unsigned(&cursor);
    *address += cursor.offset;
    return NULL;
}

struct error *image_compare(struct coreclr *clr, uint64_t address, uint64_t size,
                            enum image_match *match)
{
    AUTO_WINDOW struct window dumped = {0};
    struct bytes file;
    *match = IMAGE_UNPROVEN;
    const struct mapping *mapping = target_find_mapping(clr->target, address);
    if (!mapping || !mapping->path || size == 0 || target_held(clr->target, address, size) < size)
        return NULL;
    TRY(target_span(clr->target, address, size, &dumped));
    TRY(modules_find_data_file(program_modules(clr->program), mapping, &file));
    file = bytes_slice(file, mapping->file_offset + (address - mapping->start), size);
    *match = bytes_equal(file, bytes_slice(dumped.bytes, 0, size)) ? IMAGE_SAME : IMAGE_DIFFERENT;
    return NULL;
}

struct error *image_compare_stamp(struct coreclr *clr, uint64_t base, enum image_match *match)
{
    uint32_t offset;
    struct file_header header;
    TRY(image_read(clr, base + HEADER_POINTER, sizeof(offset), &offset));
    TRY(image_read(clr, base + offset, sizeof(header), &header));
    TRY(image_compare(clr, base + offset, sizeof(header), match));
    if (*match == IMAGE_SAME && !header.stamp)
        *match = IMAGE_UNPROVEN;
    return NULL;
}

static struct error *no_assembly(uint64_t base)
{
    return error_create(ERROR_CORRUPT, "the image at 0x%" PRIx64 " is not an assembly's", base);
}

static struct error *read_headers(struct coreclr *clr, struct headers *headers)
{
    uint32_t offset;
    struct file_header file;
    uint16_t magic;
    TRY(image_read(clr, headers->base + HEADER_POINTER, sizeof(offset), &offset));
    TRY(image_read(clr, headers->base + offset, sizeof(file), &file));
    if (memcmp(file.signature, "PE\0", sizeof(file.signature)) != 0 || file.section_count == 0 ||
        file.section_count > MOST_SECTIONS)
        return no_assembly(headers->base);
    uint64_t optional = headers->base + offset + sizeof(file);
    TRY(image_read(clr, optional, sizeof(magic), &magic));
    TRY(image_read(clr, optional + IMAGE_SIZE, sizeof(headers->image_size), &headers->image_size));
    uint64_t directories = optional + (magic == WIDE_MAGIC ? WIDE_DIRECTORIES : NARROW_DIRECTORIES);
    TRY(image_read(clr, directories + RUNTIME_DIRECTORY * sizeof(struct directory),
                   sizeof(headers->runtime), &headers->runtime));
    TRY(image_read(clr, directories + DEBUG_DIRECTORY * sizeof(struct directory),
                   sizeof(headers->debug), &headers->debug));
    headers->section_count = file.section_count;
    return image_read(clr, optional + file.optional_size,
                      file.section_count * sizeof(struct section), headers->sections);
}

static uint64_t locate(const struct headers *headers, bool is_flat, uint32_t address)
{
    for (size_t i = 0; is_flat && i < headers->section_count; i++) {
        const struct section *section = &headers->sections[i];
        if (address - section->address < section->file_size)
            return headers->base + section->file_offset + (address - section->address);
    }
    return headers->base + address;
}

static bool find_metadata(struct coreclr *clr, const struct headers *headers, bool is_flat,
                          struct image *image)
{
    struct runtime_header runtime;
    char signature[4];
    if (error_consume(image_read(clr, locate(headers, is_flat, headers->runtime.address),
                                 sizeof(runtime), &runtime)) ||
        runtime.size != headers->runtime.size)
        return false;
    const struct section *last = &headers->sections[headers->section_count - 1];
    image->size = is_flat ? (uint64_t)last->file_offset + last->file_size : headers->image_size;
    image->is_flat = is_flat;
    image->debug_directory.start = locate(headers, is_flat, headers->debug.address);
    image->debug_directory.end = image->debug_directory.start + headers->debug.size;
    image->metadata.start = locate(headers, is_flat, runtime.metadata.address);
    image->metadata.end = image->metadata.start + runtime.metadata.size;
    return !error_consume(image_read(clr, image->metadata.start, sizeof(signature), signature)) &&
           memcmp(signature, "BSJB", sizeof(signature)) == 0;
}

// An image with machine code is mapped section by section, and any other lies flat, as in its file.
struct error *image_read_headers(struct coreclr *clr, uint64_t base, struct image *image)
{
    struct headers headers = {.base = base};
    TRY(read_headers(clr, &headers));
    if (find_metadata(clr, &headers, false, image) || find_metadata(clr, &headers, true, image))
        return NULL;
    *image = (struct image){0};
    // A dump may have the headers alone, and then the likelier cause is that the file is missing.
    const struct mapping *mapping = target_find_mapping(clr->target, base);
    struct bytes file;
    if (mapping && mapping->path && !target_is_live(clr->target))
        TRY(modules_find_data_file(program_modules(clr->program), mapping, &file));
    return no_assembly(base);
}

struct error *image_locate(struct coreclr *clr, uint64_t base, const struct image *image,
                           uint32_t relative, uint64_t *address)
{
    struct headers headers = {.base = base};
    TRY(read_headers(clr, &headers));
    *address = locate(&headers, image->is_flat, relative);
    return NULL;
}
