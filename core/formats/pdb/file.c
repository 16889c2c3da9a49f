// This file opens a PDB, and reads its info stream and its DBI stream, which locate the rest.

#include "core/formats/pdb/file.h"

#include "core/base/text.h"

enum {
    INFO_AGE_OFFSET = 8,
    FEATURE_FASTLINK = 0x494e494d,
    NAMES_HEADER_SIZE = 12,

    DBI_STRIPPED = 2,
    OMAP_SLOT = 4,
    SECTION_HEADERS_SLOT = 5,
    UNIT_STREAM_OFFSET = 34,
    UNIT_UNUSED_SIZE = 16,

    MOST_SECTIONS = 1024,
    SECTION_HEADER_SIZE = 40,
    SECTION_SIZE_OFFSET = 8,
    SECTION_START_OFFSET = 12,
    SECTION_FLAGS_OFFSET = 36,
    SECTION_EXECUTES = 0x20000000,
};

#define LONGER_CONTRIBUTIONS (0xeffe0000U + 20140516U)

struct dbi_header {
    uint32_t signature;
    uint32_t version;
    uint32_t age;
    uint16_t globals_stream;
    uint16_t build;
    uint16_t publics_stream;
    uint16_t writer_version;
    uint16_t records_stream;
    uint16_t writer_build;
    uint32_t units_size;
    uint32_t contributions_size;
    uint32_t section_map_size;
    uint32_t source_files_size;
    uint32_t type_servers_size;
    uint32_t mfc_type_server;
    uint32_t other_streams_size;
    uint32_t edit_and_continue_size;
    uint16_t flags;
    uint16_t machine;
    uint32_t padding;
};

struct bytes pdb_take_table(struct cursor *cursor)
{
    uint64_t count = take_u32(cursor);
    take_u32(cursor);
    // Two vectors of bits say which slots are used, and which are deleted.
    for (int i = 0; i < 2; i++)
        take_bytes(cursor, take_u32(cursor) * sizeof(uint32_t));
    return take_bytes(cursor, count * 2 * sizeof(uint32_t));
}

static struct error *read_info(struct pdb_file *file)
{
    struct bytes stream;
    TRY(msf_read(&file->msf, PDB_INFO_STREAM, &stream));
    struct cursor cursor = cursor_at(stream, INFO_AGE_OFFSET);
    file->identity.age = take_u32(&cursor);
    const uint8_t *guid = cursor_take(&cursor, sizeof(file->identity.guid));
    struct bytes names = take_bytes(&cursor, take_u32(&cursor));
    struct cursor pairs = cursor_at(pdb_take_table(&cursor), 0);
    if (!guid || cursor.overrun)
        return msf_damaged(&file->msf, "its info stream");
    memcpy(file->identity.guid, guid, sizeof(file->identity.guid));

    file->names_stream = UINT32_MAX;
    while (cursor_has_more(&pairs)) {
        struct bytes name = bytes_slice(names, take_u32(&pairs), sizeof("/names"));
        uint32_t number = take_u32(&pairs);
        if (bytes_equal(name, (struct bytes){(const uint8_t *)"/names", sizeof("/names")}))
            file->names_stream = number;
    }
    while (cursor_has_more(&cursor))
        file->is_fastlink |= take_u32(&cursor) == FEATURE_FASTLINK;
    return NULL;
}

static struct error *read_dbi_header(const struct pdb_file *file, struct dbi_header *header)
{
    struct bytes start = msf_peek(&file->msf, PDB_DBI_STREAM);
    if (start.size == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "%s describes no image, as is so of a compiler's vc140.pdb; use the "
                            "PDB that the linker wrote",
                            file->msf.path);
    if (start.size < sizeof(*header) || load_u32(start.data) != UINT32_MAX)
        return msf_damaged(&file->msf, "its DBI stream");
    memcpy(header, start.data, sizeof(*header));
    return NULL;
}

static struct error *open_file(struct pdb_file *file, struct bytes bytes, const char *path)
{
    struct dbi_header header = {0};
    TRY(msf_init(&file->msf, bytes, path));
    file->msf.path = ALLOCATED(arena_string(&file->msf.arena, path));
    TRY(read_info(file));
    TRY(read_dbi_header(file, &header));
    // Tools that add to a PDB, as source indexing does, raise the info stream's age but not this.
    if (header.age)
        file->identity.age = header.age;
    file->is_stripped = header.flags & DBI_STRIPPED;
    file->globals_stream = header.globals_stream;
    file->publics_stream = header.publics_stream;
    file->records_stream = header.records_stream;
    return NULL;
}

struct error *pdb_file_create(struct bytes bytes, const char *path, struct pdb_file **result)
{
    *result = ALLOCATED(calloc(1, sizeof(**result)));
    struct error *error = open_file(*result, bytes, path);
    if (error)
        pdb_file_destroy(TAKE(*result));
    return error;
}

void pdb_file_destroy(struct pdb_file *file)
{
    if (!file)
        return;
    vector_each (unit, &file->units) {
        vector_deinit(&unit->code);
        vector_deinit(&unit->line_tables);
        map_deinit(&unit->inlinees);
    }
    vector_deinit(&file->units);
    vector_deinit(&file->contributions);
    vector_deinit(&file->types.offsets);
    vector_deinit(&file->ids.offsets);
    map_deinit(&file->types_by_name);
    msf_deinit(&file->msf);
    free(file);
}

struct pdb_identity pdb_file_identity(const struct pdb_file *file)
{
    return file->identity;
}

const char *pdb_file_lack(const struct pdb_file *file)
{
    if (file->is_fastlink)
        return "was linked with /DEBUG:FASTLINK, which leaves types and variables in the object "
               "files; link with /DEBUG:FULL";
    return file->is_stripped
               ? "is stripped to its public symbols; use the private PDB that the linker wrote"
               : NULL;
}

struct error *pdb_string_at(struct pdb_file *file, uint32_t offset, const char **string)
{
    struct bytes stream;
    TRY(msf_read(&file->msf, file->names_stream, &stream));
    struct cursor cursor = cursor_at(stream, (size_t)offset + NAMES_HEADER_SIZE);
    *string = cursor_string(&cursor);
    return NULL;
}

static struct error *read_units(struct pdb_file *file, struct bytes list)
{
    file->units.count = 0;
    for (struct cursor cursor = cursor_at(list, 0); cursor_has_more(&cursor);) {
        struct pdb_unit unit = {0};
        cursor_take(&cursor, UNIT_STREAM_OFFSET);
        unit.stream = take_u16(&cursor);
        unit.symbols_size = take_u32(&cursor);
        unit.old_lines_size = take_u32(&cursor);
        unit.lines_size = take_u32(&cursor);
        cursor_take(&cursor, UNIT_UNUSED_SIZE);
        unit.name = take_name(&cursor);
        take_name(&cursor);
        take_padding(&cursor);
        if (cursor.overrun || file->units.count == UINT16_MAX)
            return msf_damaged(&file->msf, "its list of object files");
        TRY(vector_push(&file->units, unit));
    }
    // Units that shared a stream would have it indexed once for each.
    uint64_t total = 0;
    vector_each (unit, &file->units)
        total += (uint64_t)unit->symbols_size + unit->lines_size;
    return total > file->msf.bytes.size ? msf_damaged(&file->msf, "its list of object files")
                                        : NULL;
}

static uint16_t other_stream(struct bytes slots, unsigned slot)
{
    struct cursor cursor = cursor_at(slots, slot * sizeof(uint16_t));
    uint16_t number = take_u16(&cursor);
    return cursor.overrun ? UINT16_MAX : number;
}

struct error *pdb_list_units(struct pdb_file *file)
{
    if (file->has_units)
        return NULL;
    struct dbi_header header = {0};
    struct bytes stream;
    TRY(read_dbi_header(file, &header));
    TRY(msf_read(&file->msf, PDB_DBI_STREAM, &stream));
    struct cursor cursor = cursor_at(stream, sizeof(header));
    struct bytes units = take_bytes(&cursor, header.units_size);
    file->raw_contributions = take_bytes(&cursor, header.contributions_size);
    take_bytes(&cursor, (uint64_t)header.section_map_size + header.source_files_size +
                            header.type_servers_size + header.edit_and_continue_size);
    struct bytes slots = take_bytes(&cursor, header.other_streams_size);
    if (cursor.overrun)
        return msf_damaged(&file->msf, "its DBI stream");
    if (msf_peek(&file->msf, other_stream(slots, OMAP_SLOT)).size > 0)
        return error_create(ERROR_UNSUPPORTED,
                            "%s is of an image that was rearranged after linking (OMAP), which "
                            "coredig does not follow; remove it to see the image's exports",
                            file->msf.path);
    TRY(msf_read(&file->msf, other_stream(slots, SECTION_HEADERS_SLOT), &file->section_headers));
    if (file->section_headers.size == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "%s describes no native code, as is so of an assembly's PDB; use the "
                            "one that the linker wrote",
                            file->msf.path);
    if (file->section_headers.size > (size_t)MOST_SECTIONS * SECTION_HEADER_SIZE)
        return msf_damaged(&file->msf, "its list of sections");
    TRY(read_units(file, units));
    file->has_units = true;
    return NULL;
}

// Sections are numbered from 1.
static struct pdb_section section_numbered(const struct pdb_file *file, uint64_t number)
{
    if (number == 0 || number > file->section_headers.size / SECTION_HEADER_SIZE)
        return (struct pdb_section){0};
    const uint8_t *header = file->section_headers.data + (number - 1) * SECTION_HEADER_SIZE;
    uint64_t start = load_u32(header + SECTION_START_OFFSET);
    return (struct pdb_section){{start, start + load_u32(header + SECTION_SIZE_OFFSET)},
                                load_u32(header + SECTION_FLAGS_OFFSET) & SECTION_EXECUTES};
}

uint64_t pdb_address(const struct pdb_file *file, uint16_t section, uint32_t offset)
{
    struct address_range range = section_numbered(file, section).range;
    return range.start && offset <= range.end - range.start ? range.start + offset : 0;
}

uint64_t pdb_take_address(const struct pdb_file *file, struct cursor *cursor)
{
    uint32_t offset = take_u32(cursor);
    return pdb_address(file, take_u16(cursor), offset);
}

struct pdb_section pdb_section_at(const struct pdb_file *file, uint64_t address)
{
    for (uint64_t i = 1; i <= file->section_headers.size / SECTION_HEADER_SIZE; i++) {
        struct pdb_section section = section_numbered(file, i);
        if (section.range.start <= address && address < section.range.end)
            return section;
    }
    return (struct pdb_section){0};
}

static struct error *list_contributions(struct pdb_file *file)
{
    struct cursor cursor = cursor_at(file->raw_contributions, 0);
    size_t checksums_size = (take_u32(&cursor) == LONGER_CONTRIBUTIONS ? 3 : 2) * sizeof(uint32_t);
    bool is_sorted = true;
    file->contributions.count = 0;
    while (cursor_has_more(&cursor)) {
        struct pdb_contribution one;
        uint16_t section = (uint16_t)take_u32(&cursor);
        one.start = pdb_address(file, section, take_u32(&cursor));
        one.end = one.start + take_u32(&cursor);
        take_u32(&cursor);
        one.unit = (uint16_t)take_u32(&cursor);
        cursor_take(&cursor, checksums_size);
        if (cursor.overrun || !one.start || one.end == one.start || one.unit >= file->units.count)
            continue;
        if (file->contributions.count > 0 && vector_last(&file->contributions)->start > one.start)
            is_sorted = false;
        TRY(vector_push(&file->contributions, one));
    }
    if (!is_sorted)
        vector_sort_by_key(&file->contributions);
    file->has_contributions = true;
    return NULL;
}

struct error *pdb_contribution_at(struct pdb_file *file, uint64_t address,
                                  const struct pdb_contribution **result)
{
    if (!file->has_contributions)
        TRY(list_contributions(file));
    *result = vector_find_range(&file->contributions, address);
    return NULL;
}
