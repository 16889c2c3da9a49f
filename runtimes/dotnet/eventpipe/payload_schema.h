// A schema says how the payloads of one type of event are laid out. The events of an EventSource
// bring theirs in the stream, and this file reads them. The bytes are untrusted.
#pragma once

#include "core/plugin.h"

// These are nettrace's own numbers, up to FIELD_BOOL8.
enum field_code {
    FIELD_OBJECT = 1,
    FIELD_BOOL = 3,
    FIELD_CHAR16,
    FIELD_I8,
    FIELD_U8,
    FIELD_I16,
    FIELD_U16,
    FIELD_I32,
    FIELD_U32,
    FIELD_I64,
    FIELD_U64,
    FIELD_FLOAT,
    FIELD_DOUBLE,
    FIELD_DECIMAL,
    FIELD_TIME,
    FIELD_GUID,
    FIELD_STRING,
    FIELD_ARRAY,
    FIELD_VARINT,
    FIELD_VARUINT,
    FIELD_FIXED_ARRAY,
    FIELD_CHAR8,
    FIELD_RELATIVE_ARRAY,
    FIELD_PLACED_ARRAY,
    FIELD_BOOL8,

    // Only the runtime's own events have these.
    FIELD_ADDRESS,
    FIELD_SIZE,
    FIELD_NARROW_STRING,
    FIELD_COUNTED_ARRAY,
};

struct payload_field {
    const char *name;
    enum field_code code;

    // A fixed array has this length. A counted one has its length in the column of this index.
    uint32_t length;

    // An array has one member, which is its element.
    const struct payload_field *members;
    size_t member_count;
};

// A zeroed schema has no fields, and nor has one that was not understood. A column is a field that
// is no object, and is named by its path joined with underscores, as in "Payload_Mean".
struct payload_schema {
    struct payload_field root;
    const struct event_field *columns;
    size_t column_count;
    uint64_t bytes; // It takes about so much of its arena.
};

// These read a description of fields in versions 4 and 5 of nettrace, with its tags, and in 6.
struct error *payload_schema_read_v4(struct payload_schema *schema, struct cursor *description,
                                     struct arena *arena) MUST_CHECK;
struct error *payload_schema_read_v6(struct payload_schema *schema, struct cursor *description,
                                     struct arena *arena) MUST_CHECK;

// This lists the columns of a schema that has its root.
struct error *payload_schema_list_columns(struct payload_schema *schema, struct arena *arena)
    MUST_CHECK;

// This reads a string of UTF-16, and gives it without its terminator.
struct bytes nettrace_take_string(struct cursor *cursor);

// These read such a string, or version 6's kind, into the arena. The result is NULL without memory.
const char *nettrace_keep_string(struct cursor *cursor, struct arena *arena);
const char *nettrace_keep_string_v6(struct cursor *cursor, struct arena *arena);

// This reads a size of two bytes, and gives a cursor over so many bytes after it.
struct cursor nettrace_take_row(struct cursor *cursor);
