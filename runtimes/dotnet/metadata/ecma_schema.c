#include "runtimes/dotnet/metadata/ecma_schema.h"

// A column is one of these, or else an index into the table of its number.
enum column {
    U16 = ECMA_TABLE_COUNT,
    U32,
    STRING,
    GUID,
    BLOB,
    // Each of the rest is an index into one of several tables, which its low bits choose.
    TYPE_OR_REFERENCE,
    HAS_CONSTANT,
    HAS_ATTRIBUTE,
    HAS_MARSHAL,
    HAS_SECURITY,
    MEMBER_PARENT,
    HAS_SEMANTICS,
    METHOD_OR_REFERENCE,
    FORWARDED,
    IMPLEMENTATION,
    ATTRIBUTE_TYPE,
    SCOPE,
    TYPE_OR_METHOD,
    COLUMN_KINDS,
};

// No column is an index into the table of modules alone, so its number ends a row.
static const uint8_t schemas[ECMA_TABLE_COUNT][ECMA_MOST_COLUMNS] = {
    [ECMA_MODULE] = {U16, STRING, GUID, GUID, GUID},
    [ECMA_TYPE_REFERENCE] = {SCOPE, STRING, STRING},
    [ECMA_TYPE] = {U32, STRING, STRING, TYPE_OR_REFERENCE, ECMA_FIELD, ECMA_METHOD},
    [ECMA_FIELD_POINTER] = {ECMA_FIELD},
    [ECMA_FIELD] = {U16, STRING, BLOB},
    [ECMA_METHOD_POINTER] = {ECMA_METHOD},
    [ECMA_METHOD] = {U32, U16, U16, STRING, BLOB, ECMA_PARAMETER},
    [ECMA_PARAMETER_POINTER] = {ECMA_PARAMETER},
    [ECMA_PARAMETER] = {U16, U16, STRING},
    [ECMA_INTERFACE] = {ECMA_TYPE, TYPE_OR_REFERENCE},
    [ECMA_MEMBER_REFERENCE] = {MEMBER_PARENT, STRING, BLOB},
    [ECMA_CONSTANT] = {U16, HAS_CONSTANT, BLOB},
    [ECMA_ATTRIBUTE] = {HAS_ATTRIBUTE, ATTRIBUTE_TYPE, BLOB},
    [ECMA_MARSHAL] = {HAS_MARSHAL, BLOB},
    [ECMA_SECURITY] = {U16, HAS_SECURITY, BLOB},
    [ECMA_CLASS_LAYOUT] = {U16, U32, ECMA_TYPE},
    [ECMA_FIELD_LAYOUT] = {U32, ECMA_FIELD},
    [ECMA_SIGNATURE] = {BLOB},
    [ECMA_EVENT_MAP] = {ECMA_TYPE, ECMA_EVENT},
    [ECMA_EVENT_POINTER] = {ECMA_EVENT},
    [ECMA_EVENT] = {U16, STRING, TYPE_OR_REFERENCE},
    [ECMA_PROPERTY_MAP] = {ECMA_TYPE, ECMA_PROPERTY},
    [ECMA_PROPERTY_POINTER] = {ECMA_PROPERTY},
    [ECMA_PROPERTY] = {U16, STRING, BLOB},
    [ECMA_SEMANTICS] = {U16, ECMA_METHOD, HAS_SEMANTICS},
    [ECMA_OVERRIDE] = {ECMA_TYPE, METHOD_OR_REFERENCE, METHOD_OR_REFERENCE},
    [ECMA_MODULE_REFERENCE] = {STRING},
    [ECMA_TYPE_SPECIFICATION] = {BLOB},
    [ECMA_IMPORT] = {U16, FORWARDED, STRING, ECMA_MODULE_REFERENCE},
    [ECMA_FIELD_DATA] = {U32, ECMA_FIELD},
    [ECMA_EDIT_LOG] = {U32, U32},
    [ECMA_EDIT_MAP] = {U32},
    [ECMA_ASSEMBLY] = {U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING},
    [ECMA_ASSEMBLY_PROCESSOR] = {U32},
    [ECMA_ASSEMBLY_SYSTEM] = {U32, U32, U32},
    [ECMA_ASSEMBLY_REFERENCE] = {U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB},
    [ECMA_REFERENCE_PROCESSOR] = {U32, ECMA_ASSEMBLY_REFERENCE},
    [ECMA_REFERENCE_SYSTEM] = {U32, U32, U32, ECMA_ASSEMBLY_REFERENCE},
    [ECMA_FILE] = {U32, STRING, BLOB},
    [ECMA_EXPORTED_TYPE] = {U32, U32, STRING, STRING, IMPLEMENTATION},
    [ECMA_RESOURCE] = {U32, U32, STRING, IMPLEMENTATION},
    [ECMA_NESTING] = {ECMA_TYPE, ECMA_TYPE},
    [ECMA_GENERIC_PARAMETER] = {U16, U16, TYPE_OR_METHOD, STRING},
    [ECMA_METHOD_SPECIFICATION] = {METHOD_OR_REFERENCE, BLOB},
    [ECMA_CONSTRAINT] = {ECMA_GENERIC_PARAMETER, TYPE_OR_REFERENCE},
    // The tables of a PDB that follow these are never read.
    [ECMA_DOCUMENT] = {BLOB, GUID, BLOB, GUID},
    [ECMA_METHOD_LINES] = {ECMA_DOCUMENT, BLOB},
    [ECMA_SCOPE] = {ECMA_METHOD, ECMA_IMPORT_SCOPE, ECMA_VARIABLE, ECMA_LOCAL_CONSTANT, U32, U32},
    [ECMA_VARIABLE] = {U16, U16, STRING},
};

#define T(TABLE) (UINT64_C(1) << ECMA_##TABLE)

static const struct {
    unsigned tag_bits;
    uint64_t tables;
} choices[COLUMN_KINDS] = {
    [TYPE_OR_REFERENCE] = {2, T(TYPE) | T(TYPE_REFERENCE) | T(TYPE_SPECIFICATION)},
    [HAS_CONSTANT] = {2, T(FIELD) | T(PARAMETER) | T(PROPERTY)},
    [HAS_ATTRIBUTE] = {5, T(METHOD) | T(FIELD) | T(TYPE_REFERENCE) | T(TYPE) | T(PARAMETER) |
                              T(INTERFACE) | T(MEMBER_REFERENCE) | T(MODULE) | T(SECURITY) |
                              T(PROPERTY) | T(EVENT) | T(SIGNATURE) | T(MODULE_REFERENCE) |
                              T(TYPE_SPECIFICATION) | T(ASSEMBLY) | T(ASSEMBLY_REFERENCE) |
                              T(FILE) | T(EXPORTED_TYPE) | T(RESOURCE) | T(GENERIC_PARAMETER) |
                              T(CONSTRAINT) | T(METHOD_SPECIFICATION)},
    [HAS_MARSHAL] = {1, T(FIELD) | T(PARAMETER)},
    [HAS_SECURITY] = {2, T(TYPE) | T(METHOD) | T(ASSEMBLY)},
    [MEMBER_PARENT] = {3, T(TYPE) | T(TYPE_REFERENCE) | T(MODULE_REFERENCE) | T(METHOD) |
                              T(TYPE_SPECIFICATION)},
    [HAS_SEMANTICS] = {1, T(EVENT) | T(PROPERTY)},
    [METHOD_OR_REFERENCE] = {1, T(METHOD) | T(MEMBER_REFERENCE)},
    [FORWARDED] = {1, T(FIELD) | T(METHOD)},
    [IMPLEMENTATION] = {2, T(FILE) | T(ASSEMBLY_REFERENCE) | T(EXPORTED_TYPE)},
    [ATTRIBUTE_TYPE] = {3, T(METHOD) | T(MEMBER_REFERENCE)},
    [SCOPE] = {2, T(MODULE) | T(MODULE_REFERENCE) | T(ASSEMBLY_REFERENCE) | T(TYPE_REFERENCE)},
    [TYPE_OR_METHOD] = {1, T(TYPE) | T(METHOD)},
};

struct stream_header {
    uint32_t reserved;
    uint8_t major_version;
    uint8_t minor_version;
    uint8_t flags;
    uint8_t row_bits;
    uint64_t present;
    uint64_t sorted;
};

enum {
    WIDE_STRINGS = 0x01,
    WIDE_GUIDS = 0x02,
    WIDE_BLOBS = 0x04,
    HAS_EXTRA_WORD = 0x40,
};

static bool is_wide(const struct ecma *ecma, uint8_t flags, unsigned column)
{
    if (column < ECMA_TABLE_COUNT)
        return ecma->tables[column].count > UINT16_MAX;
    if (column == STRING || column == GUID || column == BLOB)
        return flags & (column == STRING ? WIDE_STRINGS : column == GUID ? WIDE_GUIDS : WIDE_BLOBS);
    for (unsigned table = 0; table < ECMA_TABLE_COUNT; table++) {
        if ((choices[column].tables >> table & 1) &&
            ecma->tables[table].count > (unsigned)UINT16_MAX >> choices[column].tag_bits)
            return true;
    }
    return column == U32;
}

// A PDB has the sizes of its assembly's tables, which decide the widths of indices into them.
static void take_assembly_counts(struct ecma *ecma)
{
    struct cursor cursor = cursor_at(ecma->pdb, ECMA_PDB_ID_SIZE + sizeof(uint32_t));
    uint64_t listed = cursor_unsigned(&cursor, sizeof(listed));
    for (unsigned table = 0; table <= ECMA_CONSTRAINT; table++) {
        if (listed >> table & 1)
            ecma->tables[table].count = (uint32_t)cursor_unsigned(&cursor, sizeof(uint32_t));
    }
}

bool ecma_lay_out_tables(struct ecma *ecma, struct bytes stream)
{
    struct stream_header header;
    struct cursor cursor = cursor_at(stream, 0);
    const uint8_t *start = cursor_take(&cursor, sizeof(header));
    if (!start)
        return false;
    memcpy(&header, start, sizeof(header));
    ecma->sorted = header.sorted;
    take_assembly_counts(ecma);
    for (unsigned table = 0; table < ECMA_TABLE_COUNT; table++) {
        if (header.present >> table & 1)
            ecma->tables[table].count = (uint32_t)cursor_unsigned(&cursor, sizeof(uint32_t));
    }
    if (header.flags & HAS_EXTRA_WORD)
        cursor_take(&cursor, sizeof(uint32_t));

    for (unsigned table = 0; table < ECMA_TABLE_COUNT; table++) {
        struct ecma_rows *rows = &ecma->tables[table];
        for (size_t i = 0; i < ECMA_MOST_COLUMNS && schemas[table][i]; i++) {
            bool wide = is_wide(ecma, header.flags, schemas[table][i]);
            rows->size = (uint8_t)(rows->size + (wide ? sizeof(uint32_t) : sizeof(uint16_t)));
            rows->starts[i + 1] = rows->size;
        }
    }
    for (unsigned table = 0; table < ECMA_TABLE_COUNT; table++) {
        struct ecma_rows *rows = &ecma->tables[table];
        if (!(header.present >> table & 1))
            rows->count = 0;
        rows->bytes.size = (size_t)rows->count * rows->size;
        rows->bytes.data = cursor_take(&cursor, rows->bytes.size);
    }
    uint64_t of_assembly = (T(CONSTRAINT) << 1) - 1;
    uint64_t of_pdb = (T(CUSTOM_DEBUG) << 1) - T(DOCUMENT);
    return !cursor.overrun && !(header.present & ~(ecma->pdb.size ? of_pdb : of_assembly));
}
