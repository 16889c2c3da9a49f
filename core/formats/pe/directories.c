// This file reads an image's exports, its debug directory and its version.

#include "core/formats/pe/pe.h"

#define VERSION_SIGNATURE 0xfeef04bdU
#define IS_SUBDIRECTORY 0x80000000U

enum {
    MOST_EXPORTS = 1 << 16, // An ordinal has 16 bits.
    LONGEST_NAME = 4096,
    NAME_PIECE = 32,
    MOST_DEBUG_ENTRIES = 64,
    RESOURCE_VERSION = 16,
    MOST_RESOURCE_TYPES = 256,
};

struct export_directory {
    uint32_t unused[5];
    uint32_t address_count;
    uint32_t name_count;
    uint32_t addresses;
    uint32_t names;
    uint32_t ordinals;
};

// A piece never crosses a page, so none is missing unless a part of the name is.
static struct error *read_name(const struct pe_image *image, uint32_t address, struct text *name)
{
    char piece[NAME_PIECE];
    size_t size = 0;
    size_t length = 0;
    text_truncate(name, 0);
    for (; length == size && name->length < LONGEST_NAME; address += (uint32_t)size) {
        size = sizeof(piece) - address % sizeof(piece);
        TRY(pe_read(image, address, size, piece));
        length = strnlen(piece, size);
        text_append_bytes(name, piece, length);
    }
    return text_check(name);
}

static struct error *read_item(const struct pe_image *image, uint32_t table, uint32_t index,
                               uint32_t size, void *item)
{
    return pe_read(image, table + index * size, size, item);
}

struct error *pe_each_export(const struct pe_image *image, pe_export_visitor *visit, void *context)
{
    struct pe_directory place = image->directories[PE_EXPORTS];
    struct export_directory directory = {0};
    AUTO_TEXT struct text name = {0};
    if (place.size > 0)
        TRY(pe_read(image, place.address, sizeof(directory), &directory));
    for (uint32_t i = 0; i < min_u64(directory.name_count, MOST_EXPORTS); i++) {
        uint16_t ordinal;
        uint32_t address = 0;
        uint32_t name_address;
        TRY(read_item(image, directory.ordinals, i, sizeof(ordinal), &ordinal));
        if (ordinal < directory.address_count)
            TRY(read_item(image, directory.addresses, ordinal, sizeof(address), &address));
        // A forwarded export points into the directory, at the name of the other library.
        if (!address || address >= image->size || address - place.address < place.size)
            continue;
        TRY(read_item(image, directory.names, i, sizeof(name_address), &name_address));
        TRY(read_name(image, name_address, &name));
        if (name.length > 0)
            TRY(visit(context, name.data, address));
    }
    return NULL;
}

struct error *pe_each_debug_entry(const struct pe_image *image, pe_debug_visitor *visit,
                                  void *context)
{
    struct pe_directory directory = image->directories[PE_DEBUG];
    struct pe_debug_entry entry;
    for (uint32_t i = 0; i < min_u64(directory.size / sizeof(entry), MOST_DEBUG_ENTRIES); i++) {
        TRY(read_item(image, directory.address, i, sizeof(entry), &entry));
        TRY(visit(context, &entry));
    }
    return NULL;
}

bool pe_parse_code_view(struct bytes record, struct pe_code_view *code_view)
{
    struct cursor cursor = cursor_at(record, 0);
    const uint8_t *mark = cursor_take(&cursor, strlen("RSDS"));
    const uint8_t *guid = cursor_take(&cursor, PE_GUID_SIZE);
    uint32_t age = (uint32_t)cursor_unsigned(&cursor, sizeof(age));
    const char *path = cursor_string(&cursor);
    if (!mark || !guid || !path || memcmp(mark, "RSDS", strlen("RSDS")) != 0)
        return false;
    const char *backslash = strrchr(path, '\\');
    *code_view =
        (struct pe_code_view){.age = age, .name = path_basename(backslash ? backslash + 1 : path)};
    memcpy(code_view->guid, guid, PE_GUID_SIZE);
    return true;
}

// Resources form a tree with three levels: type, name and language. Its offsets count from its
// root.
struct resource_directory {
    uint32_t unused[3];
    uint16_t named_count;
    uint16_t numbered_count;
};

struct resource_entry {
    uint32_t id;
    uint32_t offset;
};

// This moves to the child with the id, or to the first if the id is 0. The offset is 0 without one.
static struct error *enter_resource(const struct pe_image *image, uint32_t id, uint32_t *offset)
{
    struct resource_directory directory;
    struct resource_entry entry;
    uint32_t place = image->directories[PE_RESOURCES].address + *offset;
    *offset = 0;
    TRY(pe_read(image, place, sizeof(directory), &directory));
    uint64_t count =
        min_u64((uint64_t)directory.named_count + directory.numbered_count, MOST_RESOURCE_TYPES);
    for (uint32_t i = 0; i < count && !*offset; i++) {
        TRY(read_item(image, place + (uint32_t)sizeof(directory), i, sizeof(entry), &entry));
        if (!id || entry.id == id)
            *offset = entry.offset & ~IS_SUBDIRECTORY;
    }
    return NULL;
}

struct error *pe_append_version(const struct pe_image *image, struct text *text)
{
    static const uint32_t path[] = {RESOURCE_VERSION, 0, 0};
    struct {
        uint8_t title[40];
        uint32_t signature;
        uint32_t format;
        uint16_t minor;
        uint16_t major;
        uint16_t revision;
        uint16_t build;
    } version;
    struct pe_directory root = image->directories[PE_RESOURCES];
    uint32_t place = 0;
    array_each (id, path) {
        if (root.size > 0)
            TRY(enter_resource(image, *id, &place));
        if (!place)
            return NULL;
    }
    TRY(pe_read(image, root.address + place, sizeof(place), &place));
    TRY(pe_read(image, place, sizeof(version), &version));
    if (version.signature == VERSION_SIGNATURE)
        text_format(text, "%u.%u.%u.%u", version.major, version.minor, version.build,
                    version.revision);
    return text_check(text);
}
