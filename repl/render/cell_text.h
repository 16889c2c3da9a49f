// This file writes one cell as people read it, and measures how wide that is on a terminal.
#pragma once

#include "repl/render/table.h"

// This appends the cell with units and digit groups. Its text is escaped, so that a terminal obeys
// none of it.
void text_append_for_people(struct text *text, const struct column *column, struct cell cell);

// This steps past the first character of a string that is not empty, and gives its width.
size_t step_over_character(const char **string);

size_t display_width(const char *string);
