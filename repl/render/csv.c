// This file writes CSV as RFC 4180 has it, but with one line to a row: control characters are
// escaped.

#include "core/base/unicode.h"
#include "repl/render/renderer.h"

// A spreadsheet runs a cell that starts like a formula, unless it is just a number.
static bool looks_like_formula(const char *string)
{
    string += strspn(string, " ");
    if (!string[0] || !strchr("=+-@", string[0]))
        return false;
    return string[0] != '-' || !string[1] || string[1 + strspn(string + 1, "0123456789.")] != '\0';
}

static void append_text(struct text *line, const char *string)
{
    AUTO_TEXT struct text inert = {0};
    text_append(&inert, looks_like_formula(string) ? "'" : "");
    text_append_inert(&inert, string);
    line->exhausted |= inert.exhausted;
    if (!strpbrk(text_string(&inert), ",;\"")) {
        text_append(line, text_string(&inert));
        return;
    }
    text_append_char(line, '"');
    for (size_t i = 0; i < inert.length; i++)
        text_repeat(line, inert.data[i], inert.data[i] == '"' ? 2 : 1);
    text_append_char(line, '"');
}

void append_csv_row(struct text *line, const struct table *table, const struct cell *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_FOR_PEOPLE)
            continue;
        text_append(line, separator);
        separator = ",";
        if (cell_has_text(cells[i]))
            append_text(line, cells[i].text);
        else
            text_append_cell(line, cells[i]);
    }
    text_append_char(line, '\n');
}
