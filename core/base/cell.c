#include "core/base/cell.h"

#include <math.h>

// A long double holds every 64-bit integer exactly, on x86-64 and on arm64.
static long double numeric_value(struct cell cell)
{
    if (cell.kind == CELL_REAL)
        return isnan(cell.real) ? -INFINITY : cell.real;
    return cell_is_signed(cell) ? (long double)cell.integer : (long double)cell.bits;
}

static int rank(struct cell cell)
{
    if (cell.kind == CELL_UNKNOWN)
        return 0;
    return cell_has_text(cell) ? 2 : 1;
}

int cell_compare(struct cell left, struct cell right)
{
    if (rank(left) != rank(right) || left.kind == CELL_UNKNOWN)
        return rank(left) - rank(right);
    if (cell_has_text(left))
        return strcmp(left.text, right.text);
    long double a = numeric_value(left);
    long double b = numeric_value(right);
    return (a > b) - (a < b);
}

void text_append_cell(struct text *text, struct cell cell)
{
    if (cell_has_text(cell)) {
        text_append(text, cell.text);
    } else if (cell.kind == CELL_BOOL) {
        text_append(text, cell.bits ? "true" : "false");
    } else if (cell.kind == CELL_ADDRESS) {
        text_append_hex(text, cell.bits);
    } else if (cell.kind == CELL_REAL) {
        text_append_real(text, cell.real, false);
    } else if (cell_is_signed(cell) && cell.integer < 0) {
        text_append_char(text, '-');
        text_append_decimal(text, -cell.bits);
    } else if (cell.kind != CELL_UNKNOWN) {
        text_append_decimal(text, cell.bits);
    }
}

struct error *cell_keep(struct cell *cell, struct arena *arena)
{
    if (cell_has_text(*cell))
        cell->text = ALLOCATED(arena_string(arena, cell->text));
    return NULL;
}
