// This file writes JSON Lines. It does not use jansson, which has no unsigned 64-bit numbers,
// refuses invalid UTF-8, and would allocate for each of millions of cells.

#include <math.h>

#include "core/base/unicode.h"
#include "repl/render/renderer.h"

static bool is_plain(char character)
{
    return character >= ' ' && character <= '~' && character != '"' && character != '\\';
}

// This appends the string up to `end` or the terminator, and returns where it stopped.
static const char *append_string(struct text *line, const char *string, char end)
{
    text_append_char(line, '"');
    for (;;) {
        const char *first = string;
        while (is_plain(*string))
            string++;
        text_append_bytes(line, first, (size_t)(string - first));
        if (*string == '\0' || *string == end)
            break;
        uint32_t character;
        if (!utf8_next(&string, &character))
            character = REPLACEMENT_CHARACTER;
        text_append_escaped(line, character, '"');
    }
    text_append_char(line, '"');
    return string;
}

void append_json_string(struct text *line, const char *string)
{
    append_string(line, string, '\0');
}

static void append_lines(struct text *line, const char *lines)
{
    text_append_char(line, '[');
    while (*lines) {
        lines = append_string(line, lines, '\n');
        lines += *lines == '\n';
        text_append(line, *lines ? "," : "");
    }
    text_append_char(line, ']');
}

static void append_value(struct text *line, struct cell cell)
{
    if (cell.kind == CELL_UNKNOWN || (cell.kind == CELL_REAL && !isfinite(cell.real))) {
        text_append(line, "null");
    } else if (cell.kind == CELL_TEXT) {
        append_string(line, cell.text, '\0');
    } else if (cell.kind == CELL_LINES) {
        append_lines(line, cell.text);
    } else if (cell.kind == CELL_ADDRESS) {
        text_append_char(line, '"');
        text_append_hex(line, cell.bits);
        text_append_char(line, '"');
    } else {
        text_append_cell(line, cell);
    }
}

void append_json_row(struct text *line, const struct table *table, const struct cell *cells)
{
    text_append(line, "{\"table\":");
    append_string(line, table->name, '\0');
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_FOR_PEOPLE)
            continue;
        text_append_char(line, ',');
        append_string(line, table->columns[i].name, '\0');
        text_append_char(line, ':');
        append_value(line, cells[i]);
    }
    text_append(line, "}\n");
}
