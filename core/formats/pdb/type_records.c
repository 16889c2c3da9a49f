#include "core/formats/pdb/type_records.h"

#include "core/base/text.h"

enum {
    HASH_STREAM_OFFSET = 20,
    ADJUSTERS_OFFSET = 48,

    TAG_IS_DECLARATION = 0x80,
    TAG_IS_LOCAL = 0x100,
    TAG_HAS_UNIQUE_NAME = 0x200,
    MOST_NAMESAKES = 4096,
    FIRST_PADDING_BYTE = 0xf0,
};

static struct error *read_stream(struct pdb_file *file, uint64_t number,
                                 struct pdb_type_stream *stream)
{
    struct bytes bytes;
    TRY(msf_read(&file->msf, number, &bytes));
    struct cursor cursor = cursor_at(bytes, sizeof(uint32_t));
    uint32_t header_size = take_u32(&cursor);
    stream->first = take_u32(&cursor);
    uint32_t end = take_u32(&cursor);
    stream->header = bytes_slice(bytes, 0, header_size);
    stream->records = bytes_slice(bytes, header_size, take_u32(&cursor));
    stream->offsets.count = 0;
    codeview_each_record (record, stream->records, 0)
        TRY(vector_push(&stream->offsets, (uint32_t)record.offset));
    if (stream->first + stream->offsets.count != end)
        return msf_damaged(&file->msf, "its types");
    stream->is_read = true;
    return NULL;
}

static struct error *find_record(struct pdb_file *file, uint64_t number,
                                 struct pdb_type_stream *stream, uint32_t index,
                                 struct codeview_record *record)
{
    *record = (struct codeview_record){0};
    if (!stream->is_read)
        TRY(read_stream(file, number, stream));
    if (index < stream->first || index - stream->first >= stream->offsets.count)
        return msf_damaged(&file->msf, "a reference to a type");
    *record = codeview_record_at(stream->records, stream->offsets.items[index - stream->first]);
    return NULL;
}

struct error *pdb_type_record(struct pdb_file *file, uint32_t index, struct codeview_record *record)
{
    return find_record(file, PDB_TPI_STREAM, &file->types, index, record);
}

struct error *pdb_id_record(struct pdb_file *file, uint32_t index, struct codeview_record *record)
{
    return find_record(file, PDB_IPI_STREAM, &file->ids, index, record);
}

bool pdb_read_tag(struct codeview_record record, struct pdb_tag *tag)
{
    struct cursor *body = &record.body;
    bool is_wide = record.kind == LF_CLASS2 || record.kind == LF_STRUCTURE2;
    bool is_class = is_wide || record.kind == LF_CLASS || record.kind == LF_STRUCTURE ||
                    record.kind == LF_INTERFACE;
    *tag = (struct pdb_tag){0};
    if (!is_class && record.kind != LF_UNION && record.kind != LF_ENUM)
        return false;
    // The count of fields comes before the properties, or in a wide record before the size.
    uint32_t properties = take_u32(body) >> (is_wide ? 0 : 16);
    if (record.kind == LF_ENUM)
        tag->underlying = take_u32(body);
    tag->fields = take_u32(body);
    if (is_class)
        cursor_take(body, 2 * sizeof(uint32_t));
    if (is_wide)
        take_number(body);
    if (record.kind != LF_ENUM)
        tag->size = take_number(body);
    tag->name = take_name(body);
    bool is_whole = !body->overrun;
    tag->unique_name = properties & TAG_HAS_UNIQUE_NAME ? cursor_string(body) : NULL;
    tag->is_declaration = properties & TAG_IS_DECLARATION;
    tag->is_local = properties & TAG_IS_LOCAL;
    return is_whole;
}

static struct error *prefer_definition(struct pdb_file *file, uint32_t index)
{
    struct codeview_record record;
    struct pdb_tag tag;
    TRY(pdb_type_record(file, index, &record));
    if (!pdb_read_tag(record, &tag) || tag.is_declaration)
        return NULL;
    struct pdb_namesake *namesake = ALLOCATED(arena_new(&file->msf.arena, struct pdb_namesake, 1));
    *namesake =
        (struct pdb_namesake){tag.name, index, map_get_name(&file->types_by_name, tag.name)};
    return map_put_name(&file->types_by_name, tag.name, namesake);
}

// An incremental link leaves the definitions of earlier builds behind. The last one is the current
// one, unless the hash stream's table of adjusters names another.
struct error *pdb_index_type_names(struct pdb_file *file)
{
    struct pdb_type_stream *types = &file->types;
    if (file->has_type_names)
        return NULL;
    if (!types->is_read)
        TRY(read_stream(file, PDB_TPI_STREAM, types));
    map_deinit(&file->types_by_name);
    for (uint32_t i = 0; i < types->offsets.count; i++)
        TRY(prefer_definition(file, types->first + i));

    struct cursor number = cursor_at(types->header, HASH_STREAM_OFFSET);
    struct cursor place = cursor_at(types->header, ADJUSTERS_OFFSET);
    uint32_t offset = take_u32(&place);
    uint32_t size = take_u32(&place);
    struct bytes hashes = {0};
    if (size > 0)
        TRY(msf_read(&file->msf, take_u16(&number), &hashes));
    struct cursor table = cursor_at(bytes_slice(hashes, offset, size), 0);
    for (struct cursor pairs = cursor_at(pdb_take_table(&table), 0); cursor_has_more(&pairs);) {
        take_u32(&pairs);
        TRY(prefer_definition(file, take_u32(&pairs)));
    }
    file->has_type_names = true;
    return NULL;
}

// A class and a structure differ in the letter after ".?A", and each may be declared as the other.
static const char *without_keyword(const char *unique_name)
{
    bool has_keyword = string_starts_with(unique_name, ".?A") && unique_name[strlen(".?A")];
    return has_keyword ? unique_name + strlen(".?AV") : unique_name;
}

struct error *pdb_find_definition(struct pdb_file *file, const struct pdb_tag *declaration,
                                  uint32_t *index)
{
    *index = 0;
    TRY(pdb_index_type_names(file));
    const struct pdb_namesake *namesake = map_get_name(&file->types_by_name, declaration->name);
    for (size_t i = 0; namesake && i < MOST_NAMESAKES; i++, namesake = namesake->next) {
        struct codeview_record record;
        struct pdb_tag tag;
        TRY(pdb_type_record(file, namesake->index, &record));
        if (!pdb_read_tag(record, &tag) || !tag.underlying != !declaration->underlying)
            continue;
        bool can_compare = tag.unique_name && declaration->unique_name;
        if (can_compare && !string_equal(without_keyword(tag.unique_name),
                                         without_keyword(declaration->unique_name)))
            continue;
        // A definition that is named as the declaration is, with a unique name or without, is best.
        bool is_alike = can_compare || tag.unique_name == declaration->unique_name;
        if (is_alike || !*index)
            *index = namesake->index;
        if (is_alike)
            break;
    }
    return NULL;
}

static bool introduces_virtual(uint16_t attributes)
{
    enum {
        INTRODUCING = 4,
        PURE_INTRODUCING = 6
    };
    unsigned property = attributes >> 2 & 7;
    return property == INTRODUCING || property == PURE_INTRODUCING;
}

// Fields have no lengths, so one of an unknown kind overruns the cursor.
static struct pdb_field take_field(struct cursor *cursor)
{
    struct pdb_field field = {.kind = take_u16(cursor)};
    uint16_t attributes = take_u16(cursor);
    if (field.kind != LF_ENUMERATE)
        field.type = take_u32(cursor);
    switch (field.kind) {
    case LF_BCLASS:
    case LF_BINTERFACE:
        field.number = take_number(cursor);
        break;
    case LF_VBCLASS:
    case LF_IVBCLASS:
        take_u32(cursor);
        field.number = take_number(cursor);
        field.slot = take_number(cursor);
        break;
    case LF_MEMBER:
    case LF_ENUMERATE:
        field.number = take_number(cursor);
        field.name = take_name(cursor);
        break;
    case LF_ONEMETHOD:
        take_bytes(cursor, introduces_virtual(attributes) ? sizeof(uint32_t) : 0);
        field.name = take_name(cursor);
        break;
    case LF_STMEMBER:
    case LF_METHOD:
    case LF_NESTTYPE:
    case LF_NESTTYPEEX:
    case LF_FRIENDFCN:
        field.name = take_name(cursor);
        break;
    case LF_INDEX:
    case LF_VFUNCTAB:
    case LF_FRIENDCLS:
        break;
    default:
        cursor->overrun = true;
    }
    while (cursor_has_more(cursor) && cursor->bytes.data[cursor->offset] >= FIRST_PADDING_BYTE)
        cursor->offset++;
    return field;
}

// A long list goes on in an earlier record, so it cannot be endless.
struct error *pdb_each_field(struct pdb_file *file, uint32_t list, pdb_field_visitor *visit,
                             void *context)
{
    while (list) {
        struct codeview_record record;
        TRY(pdb_type_record(file, list, &record));
        uint32_t rest = 0;
        while (record.kind == LF_FIELDLIST && cursor_has_more(&record.body)) {
            struct pdb_field field = take_field(&record.body);
            if (field.kind == LF_INDEX)
                rest = field.type;
            else if (!record.body.overrun)
                TRY(visit(context, &field));
        }
        if (record.kind != LF_FIELDLIST || record.body.overrun || rest >= list)
            return msf_damaged(&file->msf, "the fields of a type");
        list = rest;
    }
    return NULL;
}
