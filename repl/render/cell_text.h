// One cell as people read it, and how wide that is on a terminal.
#pragma once

#include "repl/render/table.h"

// With units and digit groups; inert.
void text_append_for_people(struct text *text, const struct column *column, struct cell cell);

size_t display_width(const char *string);

// Replaces the middle with "..." so that it takes at most `width` columns. Returns the width taken.
size_t text_append_shrunk(struct text *text, const char *string, size_t width);
