#include "repl/render/cell_text.h"

#include <wchar.h>

#include "core/base/unicode.h"

#define ELLIPSIS "..."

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
    else if (column->flags & COLUMN_HEX)
        text_append_hex(text, cell.bits);
    else if (cell.kind == CELL_SIZE)
        text_append_size(text, cell.bits);
    else if (cell.kind == CELL_COUNT)
        text_append_grouped(text, cell.bits);
    else
        text_append_cell(text, cell);
}

static size_t next_width(const char **string)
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
        width += next_width(&string);
    return width;
}

size_t text_append_shrunk(struct text *text, const char *string, size_t width)
{
    size_t whole = display_width(string);
    if (whole <= width || width <= strlen(ELLIPSIS)) {
        text_append(text, string);
        return whole;
    }
    // The end of a long name tells more than its namespace does.
    size_t room = width - strlen(ELLIPSIS);
    const char *next = string;
    size_t head = 0;
    while (head + 1 < room / 3)
        head += next_width(&next);
    text_append_bytes(text, string, (size_t)(next - string));
    text_append(text, ELLIPSIS);
    size_t tail = whole - head;
    while (head + tail > room)
        tail -= next_width(&next);
    text_append(text, next);
    return head + strlen(ELLIPSIS) + tail;
}
