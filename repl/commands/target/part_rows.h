// The rows of `print`, `type` and `object` show a value and the parts that it opens into.
#pragma once

#include "core/expr/display.h"
#include "core/expr/parts.h"
#include "repl/language/command.h"

#define PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, OFFSET_FLAGS, TYPE_FLAGS, VALUE_FLAGS)            \
    PUBLIC(offset, CELL_UNSIGNED, COLUMN_HEX | COLUMN_OPTIONAL | (OFFSET_FLAGS))                   \
    SECRET(field, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                                     \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE | (TYPE_FLAGS))                                      \
    SECRET(value, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_TEXT, (VALUE_FLAGS))                                     \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)

#define PLAIN_PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                             \
    PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, 0, 0, 0)
DEFINE_ROW(part_row, PLAIN_PART_COLUMNS);

enum {
    PART_EXTRA_CELLS = 2
};

struct part_rows {
    struct call *call;
    struct part_options options;
    uint64_t depth;    // This many levels of parts are shown.
    uint64_t skip;     // This many of the outermost parts are left out at the start.
    struct cell count; // If it is known, at most this many of the outermost parts are shown.
    uint64_t seen;     // This counts the outermost parts that have been met.

    // These cells follow PART_COLUMNS. `describe` may set them for each row, and may be NULL.
    struct cell extra[PART_EXTRA_CELLS];
    void (*describe)(struct part_rows *rows, struct value value, const struct display *display);
    char scratch[32];
};

// This emits one row for the value itself, which is shown in full if the depth is 0. Missing memory
// is an error.
struct error *emit_whole(struct part_rows *rows, struct value value) MUST_CHECK;

// This emits a row for each part. A part that cannot be read is unknown, and makes the result
// partial.
struct error *emit_parts(struct part_rows *rows, struct value value) MUST_CHECK;

// This fills in the value's display, or else leaves the value unknown and makes the call's result
// partial.
struct error *display_or_skip(struct call *call, struct value value, struct text *buffer,
                              struct display *display) MUST_CHECK;
