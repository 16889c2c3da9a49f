// A table is the schema of a command's rows. A row is an array of cells, one for each column.
#pragma once

#include "core/base/cell.h"

// But for COLUMN_PUBLIC, these affect only text output. A column for people is in no other format.
enum column_flag {
    COLUMN_HIDDEN = 1 << 0,
    COLUMN_FOR_PEOPLE = 1 << 1,
    // A null cell does not apply, so it is blank, and the column is dropped if all are.
    COLUMN_OPTIONAL = 1 << 2,
    COLUMN_HEADING = 1 << 3, // The cell is shown above its rows, when it changes.
    // A cell may lose its middle to fit the terminal. Other text goes on in the lines below.
    COLUMN_SHRINKS = 1 << 4,
    COLUMN_LAST = 1 << 5,
    COLUMN_HEX = 1 << 6,

    // The column cannot hold the data of a process, as opposed to the names in its code and figures
    // about it. Any other column may hold a secret, and pages leave it out.
    COLUMN_PUBLIC = 1 << 7,

    COLUMN_KEEPS_START = 1 << 8, // A cell that shrinks loses its end instead.
    COLUMN_EXPENDABLE = 1 << 9,  // A narrow terminal does without the column.

    // A name from the target's code shrinks too, and loses its namespaces first. A member is a
    // method or a field, with its class.
    COLUMN_NAMES_TYPE = 1 << 10,
    COLUMN_NAMES_MEMBER = 1 << 11,
    COLUMN_NAMES_MODULE = 1 << 12,
    COLUMN_NAMES_CODE = COLUMN_NAMES_TYPE | COLUMN_NAMES_MEMBER | COLUMN_NAMES_MODULE,
};

// This flag gives a column's least width, for a table that is shown before its widest cell is
// known.
#define COLUMN_WIDTH_SHIFT 16
#define COLUMN_WIDTH(width) ((width) << COLUMN_WIDTH_SHIFT)

struct column {
    const char *name;
    enum cell_kind kind; // The column's cells are of this kind, unless they are unknown.
    unsigned flags;
};

enum table_style {
    STYLE_COLUMNS,
    STYLE_BARE,   // The columns have no header.
    STYLE_RECORD, // Each cell has a line.
    // A terminal shows the latest row in place, with trends; other output has columns.
    STYLE_DASHBOARD,
};

enum {
    MOST_COLUMNS = 40
};

struct table {
    const char *name;
    const struct column *columns;
    size_t column_count;
    enum table_style style;
    bool lists_objects; // `address` is an object's, whose fields expressions may use.
    bool streams;       // Each row is shown as it comes.
    size_t top;         // A terminal shows this many rows when no pipeline follows; 0 means all.
    const char *if_empty;
};

// A table's columns are listed once, in a macro that takes three others:
//
//   #define LIST(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(size, CELL_SIZE, 0) SECRET(text, CELL_TEXT, 0)
//
// FOR_PEOPLE also takes a title after the member's name, since it may be that of another column.
#define PUBLIC_COLUMN(name, kind, flags) {#name, kind, (flags) | COLUMN_PUBLIC},
#define SECRET_COLUMN(name, kind, flags) {#name, kind, flags},
#define PEOPLES_COLUMN(name, title, kind, flags) {title, kind, (flags) | COLUMN_FOR_PEOPLE},
#define COLUMN_ARRAY(LIST)                                                                         \
    ((const struct column[]) { LIST(PUBLIC_COLUMN, SECRET_COLUMN, PEOPLES_COLUMN) })

// This fills in those two members of a table from such a list.
#define COLUMNS(LIST) .columns = COLUMN_ARRAY(LIST), .column_count = ARRAY_SIZE(COLUMN_ARRAY(LIST))

// This defines a structure with a cell for each column of the list, under the column's name.
// `added` has those of the columns that are added at run time, and `cells` is the whole row.
#define ROW_MEMBER(name, ...) struct cell name;
#define DEFINE_ROW(row, LIST)                                                                      \
    struct row {                                                                                   \
        union {                                                                                    \
            struct {                                                                               \
                LIST(ROW_MEMBER, ROW_MEMBER, ROW_MEMBER)                                           \
                struct cell added[MOST_COLUMNS - ARRAY_SIZE(COLUMN_ARRAY(LIST))];                  \
            };                                                                                     \
            struct cell cells[MOST_COLUMNS];                                                       \
        };                                                                                         \
    }

// The result is the column's position, or -1.
static inline int table_find_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (string_equal(table->columns[i].name, name))
            return (int)i;
    }
    return -1;
}

// This appends the names as in "type, count, bytes".
static inline void table_append_column_names(const struct table *table, struct text *text)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_FOR_PEOPLE)
            continue;
        text_format(text, "%s%s", separator, table->columns[i].name);
        separator = ", ";
    }
}
