// This file reads an assembly's metadata, as partition II of ECMA-335 lays it out. Rows count from
// 1. Whatever lies outside the metadata reads as 0, or as empty.
#pragma once

#include "runtimes/dotnet/metadata/name_path.h"

enum ecma_table {
    ECMA_MODULE = 0x00,
    ECMA_TYPE_REFERENCE = 0x01,
    ECMA_TYPE = 0x02,
    ECMA_FIELD_POINTER = 0x03,
    ECMA_FIELD = 0x04,
    ECMA_METHOD_POINTER = 0x05,
    ECMA_METHOD = 0x06,
    ECMA_PARAMETER_POINTER = 0x07,
    ECMA_PARAMETER = 0x08,
    ECMA_INTERFACE = 0x09,
    ECMA_MEMBER_REFERENCE = 0x0a,
    ECMA_CONSTANT = 0x0b,
    ECMA_ATTRIBUTE = 0x0c,
    ECMA_MARSHAL = 0x0d,
    ECMA_SECURITY = 0x0e,
    ECMA_CLASS_LAYOUT = 0x0f,
    ECMA_FIELD_LAYOUT = 0x10,
    ECMA_SIGNATURE = 0x11,
    ECMA_EVENT_MAP = 0x12,
    ECMA_EVENT_POINTER = 0x13,
    ECMA_EVENT = 0x14,
    ECMA_PROPERTY_MAP = 0x15,
    ECMA_PROPERTY_POINTER = 0x16,
    ECMA_PROPERTY = 0x17,
    ECMA_SEMANTICS = 0x18,
    ECMA_OVERRIDE = 0x19,
    ECMA_MODULE_REFERENCE = 0x1a,
    ECMA_TYPE_SPECIFICATION = 0x1b,
    ECMA_IMPORT = 0x1c,
    ECMA_FIELD_DATA = 0x1d,
    ECMA_EDIT_LOG = 0x1e,
    ECMA_EDIT_MAP = 0x1f,
    ECMA_ASSEMBLY = 0x20,
    ECMA_ASSEMBLY_PROCESSOR = 0x21,
    ECMA_ASSEMBLY_SYSTEM = 0x22,
    ECMA_ASSEMBLY_REFERENCE = 0x23,
    ECMA_REFERENCE_PROCESSOR = 0x24,
    ECMA_REFERENCE_SYSTEM = 0x25,
    ECMA_FILE = 0x26,
    ECMA_EXPORTED_TYPE = 0x27,
    ECMA_RESOURCE = 0x28,
    ECMA_NESTING = 0x29,
    ECMA_GENERIC_PARAMETER = 0x2a,
    ECMA_METHOD_SPECIFICATION = 0x2b,
    ECMA_CONSTRAINT = 0x2c,
    // Only a portable PDB has these.
    ECMA_DOCUMENT = 0x30,
    ECMA_METHOD_LINES = 0x31,
    ECMA_SCOPE = 0x32,
    ECMA_VARIABLE = 0x33,
    ECMA_LOCAL_CONSTANT = 0x34,
    ECMA_IMPORT_SCOPE = 0x35,
    ECMA_STATE_MACHINE = 0x36,
    ECMA_CUSTOM_DEBUG = 0x37,
    ECMA_TABLE_COUNT,
};

// These are the kinds of type in a signature, which the runtime's own records use too.
enum ecma_element {
    ECMA_VOID = 0x01,
    ECMA_BOOLEAN = 0x02,
    ECMA_UINT64 = 0x0b,
    ECMA_SINGLE = 0x0c,
    ECMA_DOUBLE = 0x0d,
    ECMA_STRING = 0x0e,
    ECMA_POINTER = 0x0f,
    ECMA_BY_REFERENCE = 0x10,
    ECMA_VALUE_TYPE = 0x11,
    ECMA_CLASS = 0x12,
    ECMA_TYPE_VARIABLE = 0x13,
    ECMA_ARRAY = 0x14,
    ECMA_INSTANTIATION = 0x15,
    ECMA_TYPED_REFERENCE = 0x16,
    ECMA_INTPTR = 0x18,
    ECMA_UINTPTR = 0x19,
    ECMA_FUNCTION_POINTER = 0x1b,
    ECMA_OBJECT = 0x1c,
    ECMA_VECTOR = 0x1d,
    ECMA_METHOD_VARIABLE = 0x1e,
    ECMA_REQUIRED_MODIFIER = 0x1f,
    ECMA_OPTIONAL_MODIFIER = 0x20,
    ECMA_PINNED = 0x45,
};

enum {
    ECMA_MOST_COLUMNS = 9,
    ECMA_GUID_SIZE = 16,
    ECMA_PDB_ID_SIZE = 20,
};

struct ecma_rows {
    struct bytes bytes;
    uint32_t count;
    // These are the offsets of each column, and then of the next row.
    uint8_t starts[ECMA_MOST_COLUMNS + 1];
    uint8_t size;
};

struct ecma {
    struct bytes strings;
    struct bytes blobs;
    struct bytes guids;
    struct bytes pdb; // This stream begins with a PDB's id, and is empty in an assembly.
    struct ecma_rows tables[ECMA_TABLE_COUNT];
    uint64_t sorted; // This has a bit for each table that is sorted.
};

struct ecma_token {
    enum ecma_table table;
    uint32_t row;
};

// The result is false if the bytes are not metadata. They must outlive `ecma`.
bool ecma_init(struct ecma *ecma, struct bytes bytes);

// Columns count from 0.
uint32_t ecma_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row, unsigned column);
const char *ecma_string_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row,
                             unsigned column);
struct bytes ecma_blob_cell(const struct ecma *ecma, enum ecma_table table, uint32_t row,
                            unsigned column);
struct bytes ecma_blob(const struct ecma *ecma, uint32_t index);

// This returns the first row from `row` on that has the key, or 0 if there is none.
uint32_t ecma_find_row(const struct ecma *ecma, enum ecma_table table, unsigned column,
                       uint32_t key, uint32_t row);

// The compiler gives each build of a module another id, its MVID.
struct bytes ecma_module_id(const struct ecma *ecma);

// These are "" if there is none.
const char *ecma_module_name(const struct ecma *ecma);
const char *ecma_assembly_name(const struct ecma *ecma);
const char *ecma_field_name(const struct ecma *ecma, uint32_t row);
const char *ecma_method_name(const struct ecma *ecma, uint32_t row);

// The public key is empty unless the assembly has a strong name.
struct bytes ecma_assembly_key(const struct ecma *ecma);

// The token is a definition or a reference. The result is false if it names no type.
bool ecma_type_path(const struct ecma *ecma, struct ecma_token type, struct name_path *path);

// This counts the methods of a type that have the name.
unsigned ecma_count_overloads(const struct ecma *ecma, uint32_t type_row, const char *name);

// This appends "<T, U>" for a generic method.
void ecma_append_method_parameters(const struct ecma *ecma, uint32_t row, struct text *text);

// The cursor is at the field's type.
struct cursor ecma_field_signature(const struct ecma *ecma, uint32_t row);
uint32_t ecma_take_number(struct cursor *signature);
struct ecma_token ecma_take_type_token(struct cursor *signature);

// This visits the fields of a type that have constant values, as an enumeration's do.
typedef struct error *constant_visitor(void *context, const char *name, struct bytes value);
struct error *ecma_each_constant(const struct ecma *ecma, uint32_t type_row,
                                 constant_visitor *visit, void *context) MUST_CHECK;
