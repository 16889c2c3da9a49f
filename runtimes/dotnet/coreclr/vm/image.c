#include "runtimes/dotnet/coreclr/vm/image.h"

#include <inttypes.h>

#include "runtimes/dotnet/metadata/native_format.h"

struct managed_header {
    uint32_t size;
    uint32_t version;
    struct pe_directory metadata;
};

// Core itself finds and checks the file of an assembly that is a module.
static bool is_module(const struct coreclr *clr, uint64_t address)
{
    const struct module *module = modules_at(program_modules(clr->program), address);
    return module && module_has_managed_code(module);
}

bool image_is_from_data_file(const struct coreclr *clr, uint64_t address, uint64_t size)
{
    const struct mapping *mapping = target_find_mapping(clr->target, address);
    return !target_is_live(clr->target) && mapping && mapping->path &&
           target_held(clr->target, address, size) < size && !is_module(clr, address);
}

struct error *image_span(struct coreclr *clr, uint64_t address, uint64_t size,
                         struct window *window)
{
    if (!image_is_from_data_file(clr, address, size))
        return target_span(clr->target, address, size, window);
    const struct mapping *mapping = target_find_mapping(clr->target, address);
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

struct error *image_read_memory(void *context, uint64_t address, size_t size, void *buffer)
{
    return image_read(context, address, size, buffer);
}

struct pe_memory image_memory(struct coreclr *clr)
{
    return (struct pe_memory){image_read_memory, clr};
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

struct error *image_open(struct coreclr *clr, uint64_t base, bool is_flat, struct pe_image *headers)
{
    *headers = (struct pe_image){.memory = image_memory(clr), .base = base, .is_flat = is_flat};
    return pe_read_headers(headers);
}

struct error *image_compare_stamp(struct coreclr *clr, uint64_t base, enum image_match *match)
{
    struct pe_image headers;
    TRY(image_open(clr, base, false, &headers));
    struct address_range part = headers.file_header;
    TRY(image_compare(clr, part.start, part.end - part.start, match));
    if (*match == IMAGE_SAME && !headers.stamp)
        *match = IMAGE_UNPROVEN;
    return NULL;
}

static bool find_metadata(struct coreclr *clr, const struct pe_image *headers, struct image *image)
{
    struct pe_directory directory = headers->directories[PE_MANAGED_HEADER];
    struct managed_header managed;
    char signature[4];
    if (error_consume(
            image_read(clr, pe_locate(headers, directory.address), sizeof(managed), &managed)) ||
        managed.size != directory.size)
        return false;
    const struct pe_section *last = &headers->sections[headers->section_count - 1];
    image->size = headers->is_flat ? (uint64_t)last->file_offset + last->file_size : headers->size;
    image->is_flat = headers->is_flat;
    image->debug_directory = pe_locate(headers, headers->directories[PE_DEBUG].address);
    image->metadata.start = pe_locate(headers, managed.metadata.address);
    image->metadata.end = image->metadata.start + managed.metadata.size;
    return !error_consume(image_read(clr, image->metadata.start, sizeof(signature), signature)) &&
           memcmp(signature, "BSJB", sizeof(signature)) == 0;
}

// An image with machine code is mapped section by section. Any other may lie flat, as in its file.
struct error *image_read_headers(struct coreclr *clr, uint64_t base, struct image *image)
{
    struct pe_image headers;
    TRY(image_open(clr, base, false, &headers));
    if (find_metadata(clr, &headers, image))
        return NULL;
    headers.is_flat = true;
    if (find_metadata(clr, &headers, image))
        return NULL;
    *image = (struct image){0};
    // A dump may have the headers alone, and then the likelier cause is that the file is missing.
    const struct mapping *mapping = target_find_mapping(clr->target, base);
    struct bytes file;
    if (is_module(clr, base))
        TRY(module_require_binary(modules_at(program_modules(clr->program), base)));
    else if (mapping && mapping->path && !target_is_live(clr->target))
        TRY(modules_find_data_file(program_modules(clr->program), mapping, &file));
    return error_create(ERROR_CORRUPT, "the image at 0x%" PRIx64 " is not an assembly's", base);
}
