#include "runtimes/dotnet/metadata/ecma.h"

#include "runtimes/dotnet/metadata/ecma_schema.h"

#define SIGNATURE "BSJB"

// These are the columns that are read.
enum {
    MODULE_NAME = 1,
    MODULE_ID = 2,
    REFERENCE_SCOPE = 0,
    TYPE_NAME = 1, // A reference to a type has its name in the same column.
    TYPE_NAMESPACE = 2,
    TYPE_FIELDS = 4,
    TYPE_METHODS = 5,
    POINTER_TARGET = 0,
    FIELD_NAME = 1,
    FIELD_SIGNATURE = 2,
    METHOD_NAME = 3,
    CONSTANT_PARENT = 1,
    CONSTANT_VALUE = 2,
    ASSEMBLY_KEY = 6,
    ASSEMBLY_NAME = 7,
    NESTED_TYPE = 0,
    ENCLOSING_TYPE = 1,
    PARAMETER_OWNER = 2,
    PARAMETER_NAME = 3,
};

// These tags are in the low bits of indices that choose among tables.
enum {
    TAG_BITS = 2,
    TAG_MASK = 3,
    SCOPE_IS_TYPE_REFERENCE = 3,
    OWNER_IS_METHOD = 1,
};

struct root_header {
    char signature[4];
    uint16_t major_version;
    uint16_t minor_version;
    uint32_t reserved;
    uint32_t version_size;
};

bool ecma_init(struct ecma *ecma, struct bytes bytes)
{
    struct root_header header;
    *ecma = (struct ecma){0};
    if (bytes.size < sizeof(header) || memcmp(bytes.data, SIGNATURE, strlen(SIGNATURE)) != 0)
        return false;
    memcpy(&header, bytes.data, sizeof(header));
    struct cursor cursor = cursor_at(bytes, sizeof(header) + header.version_size);
    cursor_take(&cursor, sizeof(uint16_t)); // This skips the flags.
    struct bytes tables = {0};
    for (uint64_t left = cursor_unsigned(&cursor, sizeof(uint16_t)); left > 0; left--) {
        uint64_t offset = cursor_unsigned(&cursor, sizeof(uint32_t));
        struct bytes stream =
            bytes_slice(bytes, offset, cursor_unsigned(&cursor, sizeof(uint32_t)));
        const char *name = cursor_string(&cursor);
        if (!name)
            return false;
        cursor = cursor_at(bytes, align_up(cursor.offset, sizeof(uint32_t)));
        if (string_equal(name, "#~") || string_equal(name, "#-"))
            tables = stream;
        else if (string_equal(name, "#Strings"))
            ecma->strings = stream;
        else if (string_equal(name, "#Blob"))
            ecma->blobs = stream;
        else if (string_equal(name, "#GUID"))
            ecma->guids = stream;
        else if (string_equal(name, "#Pdb"))
            ecma->pdb = stream;
    }
    if (ecma_lay_out_tables(ecma, tables))
        return true;
    *ecma = (struct ecma){0};
    return false;
}

uint32_t ecma_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row, unsigned column)
{
    const struct ecma_rows *rows = &ecma->tables[table];
    if (row == 0 || row > rows->count)
        return 0;
    const uint8_t *place = rows->bytes.data + (size_t)(row - 1) * rows->size + rows->starts[column];
    bool is_wide = rows->starts[column + 1] - rows->starts[column] == sizeof(uint32_t);
    return is_wide ? load_u32(place) : load_u16(place);
}

const char *ecma_string_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row,
                             unsigned column)
{
    struct cursor cursor = cursor_at(ecma->strings, ecma_cell(ecma, table, row, column));
    const char *string = cursor_string(&cursor);
    return string ? string : "";
}

// The first byte's high bits say whether the number has one, two or four bytes, the highest first.
uint32_t ecma_take_number(struct cursor *signature)
{
    enum {
        IS_LONG = 0x80,
        IS_LONGEST = 0x40,
        LOW_BITS = 0x3f
    };
    uint32_t number = (uint32_t)cursor_unsigned(signature, 1);
    if (!(number & IS_LONG))
        return number;
    unsigned more = number & IS_LONGEST ? 3 : 1;
    for (number &= LOW_BITS; more > 0; more--)
        number = number << 8 | (uint32_t)cursor_unsigned(signature, 1);
    return number;
}

struct bytes ecma_blob(const struct ecma *ecma, uint32_t index)
{
    struct cursor cursor = cursor_at(ecma->blobs, index);
    uint32_t size = ecma_take_number(&cursor);
    return bytes_slice(ecma->blobs, cursor.offset, size);
}

struct bytes ecma_blob_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row,
                            unsigned column)
{
    return ecma_blob(ecma, ecma_cell(ecma, table, row, column));
}

uint32_t ecma_find_row(const struct ecma *ecma, enum ecma_table table, unsigned column,
                       uint32_t key, uint32_t row)
{
    bool is_sorted = ecma->sorted >> table & 1;
    uint32_t end = ecma->tables[table].count + 1;
    for (uint32_t high = end; is_sorted && row < high;) {
        uint32_t middle = row + (high - row) / 2;
        if (ecma_cell(ecma, table, middle, column) < key)
            row = middle + 1;
        else
            high = middle;
    }
    for (; row < end; row++) {
        if (ecma_cell(ecma, table, row, column) == key)
            return row;
        if (is_sorted)
            break;
    }
    return 0;
}

struct bytes ecma_module_id(const struct ecma *ecma)
{
    uint64_t index = ecma_cell(ecma, ECMA_MODULE, 1, MODULE_ID);
    return bytes_slice(ecma->guids, (index - 1) * ECMA_GUID_SIZE, ECMA_GUID_SIZE);
}

const char *ecma_module_name(const struct ecma *ecma)
{
    return ecma_string_cell(ecma, ECMA_MODULE, 1, MODULE_NAME);
}

const char *ecma_assembly_name(const struct ecma *ecma)
{
    return ecma_string_cell(ecma, ECMA_ASSEMBLY, 1, ASSEMBLY_NAME);
}

struct bytes ecma_assembly_key(const struct ecma *ecma)
{
    return ecma_blob_cell(ecma, ECMA_ASSEMBLY, 1, ASSEMBLY_KEY);
}

const char *ecma_field_name(const struct ecma *ecma, uint32_t row)
{
    return ecma_string_cell(ecma, ECMA_FIELD, row, FIELD_NAME);
}

const char *ecma_method_name(const struct ecma *ecma, uint32_t row)
{
    return ecma_string_cell(ecma, ECMA_METHOD, row, METHOD_NAME);
}

// The result is 0 for a type that is not nested.
static uint32_t enclosing_row(const struct ecma *ecma, struct ecma_token type)
{
    if (type.table == ECMA_TYPE)
        return ecma_cell(ecma, ECMA_NESTING,
                         ecma_find_row(ecma, ECMA_NESTING, NESTED_TYPE, type.row, 1),
                         ENCLOSING_TYPE);
    uint32_t scope = ecma_cell(ecma, ECMA_TYPE_REFERENCE, type.row, REFERENCE_SCOPE);
    return (scope & TAG_MASK) == SCOPE_IS_TYPE_REFERENCE ? scope >> TAG_BITS : 0;
}

static void prepend_part(struct name_path *path, const char *name, bool is_namespace)
{
    memmove(path->parts + 1, path->parts, path->count++ * sizeof(*path->parts));
    path->parts[0] = (struct name_part){{(const uint8_t *)name, strlen(name)},
                                        is_namespace ? PART_NAMESPACE : PART_TYPE};
}

bool ecma_type_path(const struct ecma *ecma, struct ecma_token type, struct name_path *path)
{
    path->count = 0;
    if (type.table != ECMA_TYPE && type.table != ECMA_TYPE_REFERENCE)
        return false;
    for (; type.row; type.row = enclosing_row(ecma, type)) {
        const char *name = ecma_string_cell(ecma, type.table, type.row, TYPE_NAME);
        const char *space = ecma_string_cell(ecma, type.table, type.row, TYPE_NAMESPACE);
        if (!*name || path->count + 2 > MOST_NAME_PARTS)
            return false;
        prepend_part(path, name, false);
        if (*space)
            prepend_part(path, space, true);
    }
    return path->count > 0;
}

unsigned ecma_count_overloads(const struct ecma *ecma, uint32_t type_row, const char *name)
{
    uint32_t end = ecma->tables[ECMA_METHOD].count + 1;
    unsigned count = 0;
    if (type_row < ecma->tables[ECMA_TYPE].count)
        end = (uint32_t)min_u64(end, ecma_cell(ecma, ECMA_TYPE, type_row + 1, TYPE_METHODS));
    for (uint32_t row = ecma_cell(ecma, ECMA_TYPE, type_row, TYPE_METHODS); row && row < end; row++)
        count += string_equal(ecma_method_name(ecma, row), name);
    return count;
}

void ecma_append_method_parameters(const struct ecma *ecma, uint32_t row, struct text *text)
{
    uint32_t owner = row << 1 | OWNER_IS_METHOD;
    uint32_t parameter = 0;
    size_t count = 0;
    while ((parameter = ecma_find_row(ecma, ECMA_GENERIC_PARAMETER, PARAMETER_OWNER, owner,
                                      parameter + 1))) {
        text_append(text, count++ ? ", " : "<");
        text_append(text,
                    ecma_string_cell(ecma, ECMA_GENERIC_PARAMETER, parameter, PARAMETER_NAME));
    }
    text_append(text, count ? ">" : "");
}

struct cursor ecma_field_signature(const struct ecma *ecma, uint32_t row)
{
    // The first byte only says that the signature is a field's.
    return cursor_at(ecma_blob_cell(ecma, ECMA_FIELD, row, FIELD_SIGNATURE), 1);
}

struct ecma_token ecma_take_type_token(struct cursor *signature)
{
    static const enum ecma_table tables[] = {ECMA_TYPE, ECMA_TYPE_REFERENCE,
                                             ECMA_TYPE_SPECIFICATION, ECMA_MODULE};
    uint32_t coded = ecma_take_number(signature);
    return (struct ecma_token){tables[coded & TAG_MASK], coded >> TAG_BITS};
}

// A type's fields run up to the next type's. Metadata that was written piecemeal lists them through
// a table of pointers.
struct error *ecma_each_constant(const struct ecma *ecma, uint32_t type_row,
                                 constant_visitor *visit, void *context)
{
    bool is_indirect = ecma->tables[ECMA_FIELD_POINTER].count > 0;
    uint32_t end = ecma->tables[is_indirect ? ECMA_FIELD_POINTER : ECMA_FIELD].count + 1;
    if (type_row < ecma->tables[ECMA_TYPE].count)
        end = (uint32_t)min_u64(end, ecma_cell(ecma, ECMA_TYPE, type_row + 1, TYPE_FIELDS));
    for (uint32_t at = ecma_cell(ecma, ECMA_TYPE, type_row, TYPE_FIELDS); at && at < end; at++) {
        uint32_t field = is_indirect ? ecma_cell(ecma, ECMA_FIELD_POINTER, at, POINTER_TARGET) : at;
        uint32_t constant =
            ecma_find_row(ecma, ECMA_CONSTANT, CONSTANT_PARENT, field << TAG_BITS, 1);
        if (constant)
            TRY(visit(context, ecma_field_name(ecma, field),
                      ecma_blob_cell(ecma, ECMA_CONSTANT, constant, CONSTANT_VALUE)));
    }
    return NULL;
}
