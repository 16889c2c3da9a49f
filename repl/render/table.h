// The schema of a command's rows. A row is an array of cells, one for each column.
#pragma once

#include "core/base/cell.h"

// These affect text output only, except that a column for people is in no other format.
enum column_flag {
    COLUMN_HIDDEN = 1 << 0,
    COLUMN_FOR_PEOPLE = 1 << 1,
    COLUMN_OPTIONAL = 1 << 2, // null means that it does not apply: blank, and dropped if all are
    COLUMN_HEADING = 1 << 3,  // shown above its rows, when it changes
    COLUMN_SHRINKS = 1 << 4,  // may lose its middle to fit the terminal
    COLUMN_LAST = 1 << 5,
    COLUMN_HEX = 1 << 6,
};

// The least width, for a table that is shown before its widest cell is known.
#define COLUMN_WIDTH_SHIFT 16
#define COLUMN_WIDTH(width) ((width) << COLUMN_WIDTH_SHIFT)

struct column {
    const char *name;
    enum cell_kind kind; // of its cells that are known
    unsigned flags;
};

enum table_style {
    STYLE_COLUMNS,
    STYLE_BARE,      // columns without a header
    STYLE_RECORD,    // a line for each cell
    STYLE_DASHBOARD, // on a terminal, the latest row in place with trends; else columns
};

enum {
    MOST_COLUMNS = 40
};

struct table {
    const char *name;
    const struct column *columns;
    size_t column_count;
    enum table_style style;
    bool lists_objects; // `address` is an object's, whose fields expressions may use
    bool streams;       // each row is shown as it comes
    size_t top;         // how many rows a terminal shows when no pipeline follows; 0 for all
    const char *if_empty;
};

#define COLUMNS(...)                                                                               \
    .columns = (const struct column[]){__VA_ARGS__},                                               \
    .column_count = sizeof((const struct column[]){__VA_ARGS__}) / sizeof(struct column)

// The column's position, or -1.
static inline int table_find_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (equal(table->columns[i].name, name))
            return (int)i;
    }
    return -1;
}

// As "type, count, bytes".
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
