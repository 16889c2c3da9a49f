// This file writes one cell as people read it, and measures how wide that is on a terminal.
#pragma once

#include "repl/render/table.h"

// This appends the cell with units and digit groups. Its text is escaped, so that a terminal obeys
// none of it.
void text_append_for_people(struct text *text, const struct column *column, struct cell cell);

size_t display_width(const char *string);

// This appends the string, with "..." for its middle if it would take more than `width` columns.
// The result is the width taken.
size_t text_append_shrunk(struct text *text, const char *string, size_t width);
