// This file decides which columns of a table are shown as text, and how wide each is.
#pragma once

#include "repl/render/table.h"

#define GUTTER "  "

// This says what becomes of a cell for which a terminal has no room.
enum overflow {
    OVERFLOW_STAYS,
    OVERFLOW_IS_SHORTENED,
    OVERFLOW_IS_FOLDED, // The cell goes on in the lines below, within its column.
};

struct shown_column {
    size_t index;
    size_t
        width; // Narrower cells are padded to this width. A wider one pushes the rest of its row.
    bool align_right;
    enum overflow overflow;
};

struct shown_columns {
    struct shown_column items[MOST_COLUMNS];
    size_t count;
    bool is_dropped[MOST_COLUMNS]; // The terminal has no room for the table's column of this index.
};

// A sample is the first rows of a table, with each cell as its text.
struct sample {
    const struct table *table;
    const char **const *rows;
    size_t count;
    bool is_whole; // The table has no more rows than these.
};

// `width` is the terminal's, or 0 for an output in which every cell stays whole.
struct error *columns_lay_out(const struct sample *sample, size_t width,
                              struct shown_columns *columns) MUST_CHECK;
