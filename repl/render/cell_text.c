#include "repl/render/cell_text.h"

#include <wchar.h>

#include "core/base/unicode.h"

void text_append_for_people(struct text *text, const struct column *column, struct cell cell)
{
    bool is_amount = cell.kind == CELL_SIZE || cell.kind == CELL_COUNT;
    if (is_amount && cell.integer < 0) {
        text_append_char(text, '-');
        cell.bits = -cell.bits;
    }
    if (cell.kind == CELL_UNKNOWN)
        text_append(text, column->flags & COLUMN_OPTIONAL ? "" : "unknown");
    else if (cell_has_text(cell))
        text_append_inert(text, cell.text);
    else if (cell.kind == CELL_BOOL)
        text_append(text, cell.bits ? "yes" : "no");
    else if ((column->flags & COLUMN_HEX) || cell.is_pointer)
        text_append_hex(text, cell.bits);
    else if (cell.kind == CELL_SIZE)
        text_append_size(text, cell.bits);
    else if (cell.kind == CELL_COUNT)
        text_append_grouped(text, cell.bits);
    else
        text_append_cell(text, cell);
}

size_t step_over_character(const char **string)
{
    uint32_t character;
    utf8_next(string, &character);
    int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *string)
{
    size_t width = 0;
    while (*string)
        width += step_over_character(&string);
    return width;
}
