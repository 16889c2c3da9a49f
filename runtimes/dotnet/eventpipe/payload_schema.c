#include "runtimes/dotnet/eventpipe/payload_schema.h"

enum {
    MOST_FIELDS = 1024,
    DEEPEST_FIELD = 16,
    LONGEST_COLUMN_NAME = 1024,
    TAG_PARAMETERS = 2,
};

// Version 5 added a second description, for events with arrays.
enum dialect {
    DIALECT_V4,
    DIALECT_V5,
    DIALECT_V6,
};

struct parser {
    struct payload_schema *schema;
    struct arena *arena;
    enum dialect dialect;
    uint64_t field_count;
};

struct bytes nettrace_take_string(struct cursor *cursor)
{
    size_t start = cursor->offset;
    while (cursor_unsigned(cursor, sizeof(uint16_t)))
        continue;
    return cursor->overrun
               ? (struct bytes){0}
               : bytes_slice(cursor->bytes, start, cursor->offset - start - sizeof(uint16_t));
}

const char *nettrace_keep_string(struct cursor *cursor, struct arena *arena)
{
    AUTO_TEXT struct text text = {0};
    text_append_utf16(&text, nettrace_take_string(cursor));
    return text_keep(&text, arena);
}

const char *nettrace_keep_string_v6(struct cursor *cursor, struct arena *arena)
{
    uint64_t length = cursor_varint(cursor);
    const char *start = (const char *)cursor_take(cursor, length);
    return start ? arena_substring(arena, start, length) : "";
}

static struct cursor take_part(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor_take(cursor, size);
    return (struct cursor){.bytes = {start, start ? size : 0}, .overrun = !start};
}

struct cursor nettrace_take_row(struct cursor *cursor)
{
    return take_part(cursor, cursor_unsigned(cursor, sizeof(uint16_t)));
}

static bool is_array(enum field_code code)
{
    return code == FIELD_ARRAY || code == FIELD_FIXED_ARRAY || code == FIELD_RELATIVE_ARRAY ||
           code == FIELD_PLACED_ARRAY || code == FIELD_COUNTED_ARRAY;
}

// What is not understood counts as an overrun.
static struct error *make_members(struct parser *parser, struct cursor *cursor, uint64_t count,
                                  struct payload_field *field, struct payload_field **members)
{
    parser->field_count += count;
    cursor->overrun |= parser->field_count > MOST_FIELDS;
    if (cursor->overrun || count == 0)
        return NULL;
    field->members = *members = ALLOCATED(arena_new(parser->arena, struct payload_field, count));
    field->member_count = count;
    parser->schema->bytes += count * sizeof(struct payload_field);
    return NULL;
}

static struct error *read_members(struct parser *parser, struct cursor *cursor, unsigned depth,
                                  struct payload_field *object);

static struct error *read_type(struct parser *parser, struct cursor *cursor, unsigned depth,
                               struct payload_field *field)
{
    uint64_t code = cursor_unsigned(cursor, parser->dialect == DIALECT_V6 ? 1 : sizeof(uint32_t));
    cursor->overrun |=
        depth > DEEPEST_FIELD || code > FIELD_BOOL8 || (code < FIELD_BOOL && code != FIELD_OBJECT);
    if (cursor->overrun)
        return NULL;
    field->code = (enum field_code)code;
    if (code == FIELD_OBJECT)
        return read_members(parser, cursor, depth + 1, field);
    struct payload_field *element = NULL;
    TRY(make_members(parser, cursor, is_array(field->code), field, &element));
    if (element)
        TRY(read_type(parser, cursor, depth + 1, element));
    if (code == FIELD_FIXED_ARRAY)
        field->length = (uint32_t)cursor_unsigned(cursor, sizeof(uint16_t));
    return NULL;
}

static struct error *read_field(struct parser *parser, struct cursor *cursor, unsigned depth,
                                struct payload_field *field)
{
    if (parser->dialect == DIALECT_V4) {
        TRY(read_type(parser, cursor, depth, field));
        field->name = ALLOCATED(nettrace_keep_string(cursor, parser->arena));
        return NULL;
    }
    struct cursor own;
    if (parser->dialect == DIALECT_V5) {
        own = take_part(cursor, cursor_unsigned(cursor, sizeof(uint32_t)) - sizeof(uint32_t));
        field->name = ALLOCATED(nettrace_keep_string(&own, parser->arena));
    } else {
        own = nettrace_take_row(cursor);
        field->name = ALLOCATED(nettrace_keep_string_v6(&own, parser->arena));
    }
    TRY(read_type(parser, &own, depth, field));
    cursor->overrun |= own.overrun;
    return NULL;
}

static struct error *read_members(struct parser *parser, struct cursor *cursor, unsigned depth,
                                  struct payload_field *object)
{
    size_t width = parser->dialect == DIALECT_V6 ? sizeof(uint16_t) : sizeof(uint32_t);
    struct payload_field *members = NULL;
    TRY(make_members(parser, cursor, cursor_unsigned(cursor, width), object, &members));
    for (size_t i = 0; members && i < object->member_count && !cursor->overrun; i++)
        TRY(read_field(parser, cursor, depth, &members[i]));
    return NULL;
}

static struct error *read_root(struct payload_schema *schema, enum dialect dialect,
                               struct cursor *description, struct arena *arena)
{
    struct payload_field root = {.name = "", .code = FIELD_OBJECT};
    TRY(read_members(&(struct parser){schema, arena, dialect, 0}, description, 0, &root));
    schema->root = description->overrun ? (struct payload_field){0} : root;
    return payload_schema_list_columns(schema, arena);
}

struct error *payload_schema_read_v4(struct payload_schema *schema, struct cursor *description,
                                     struct arena *arena)
{
    if (cursor_has_more(description))
        TRY(read_root(schema, DIALECT_V4, description, arena));
    for (bool has_parameters = false; cursor_has_more(description);) {
        uint64_t size = cursor_unsigned(description, sizeof(uint32_t));
        uint64_t tag = cursor_unsigned(description, 1);
        struct cursor contents = take_part(description, size);
        if (tag == TAG_PARAMETERS && !has_parameters)
            TRY(read_root(schema, DIALECT_V5, &contents, arena));
        has_parameters |= tag == TAG_PARAMETERS;
    }
    return NULL;
}

struct error *payload_schema_read_v6(struct payload_schema *schema, struct cursor *description,
                                     struct arena *arena)
{
    return read_root(schema, DIALECT_V6, description, arena);
}

static enum cell_kind column_kind(const struct payload_field *field)
{
    if (is_array(field->code)) {
        enum field_code element = field->members[0].code;
        return element == FIELD_CHAR8 || element == FIELD_CHAR16 ? CELL_TEXT : CELL_LINES;
    }
    switch (field->code) {
    case FIELD_BOOL:
    case FIELD_BOOL8:
        return CELL_BOOL;
    case FIELD_U64:
    case FIELD_VARUINT:
        return CELL_UNSIGNED;
    case FIELD_FLOAT:
    case FIELD_DOUBLE:
    case FIELD_DECIMAL:
        return CELL_REAL;
    case FIELD_ADDRESS:
        return CELL_ADDRESS;
    case FIELD_SIZE:
        return CELL_SIZE;
    case FIELD_CHAR8:
    case FIELD_CHAR16:
    case FIELD_TIME:
    case FIELD_GUID:
    case FIELD_STRING:
    case FIELD_NARROW_STRING:
        return CELL_TEXT;
    default:
        return CELL_INTEGER;
    }
}

typedef VECTOR(struct event_field) column_vector;

static struct error *add_columns(const struct payload_field *object, struct text *path,
                                 struct arena *arena, column_vector *columns)
{
    size_t length = path->length;
    for (size_t i = 0; i < object->member_count; i++) {
        const struct payload_field *field = &object->members[i];
        text_format(path, "%s%.*s", length && *field->name ? "_" : "",
                    length < LONGEST_COLUMN_NAME ? LONGEST_COLUMN_NAME : 0, field->name);
        if (field->code == FIELD_OBJECT) {
            TRY(add_columns(field, path, arena, columns));
        } else {
            const char *name = path->length ? ALLOCATED(text_keep(path, arena)) : "Value";
            TRY(vector_push(columns, (struct event_field){name, column_kind(field)}));
        }
        text_truncate(path, length);
    }
    return NULL;
}

struct error *payload_schema_list_columns(struct payload_schema *schema, struct arena *arena)
{
    AUTO_VECTOR column_vector columns = {0};
    AUTO_TEXT struct text path = {0};
    TRY(add_columns(&schema->root, &path, arena, &columns));
    schema->column_count = columns.count;
    if (columns.count)
        schema->columns =
            ALLOCATED(arena_copy(arena, columns.items, columns.count, sizeof(*columns.items)));
    vector_each (column, &columns)
        schema->bytes += sizeof(*column) + strlen(column->name);
    return NULL;
}
