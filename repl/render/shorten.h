// This file makes a cell narrower for a terminal, and gives up first what tells least.
#pragma once

#include "repl/render/table.h"

// This appends the string in at most `width` columns, as the column's flags allow.
//
// A name loses no more than it must, in this order: the namespaces of its arguments become
// initials, and so do its own, from the left; the arguments' namespaces go, and then its own; and
// lists of arguments become "...". Only then is it cut like other text, with "..." for the cut.
void text_append_shortened(struct text *text, const char *string, unsigned flags, size_t width);

// This is the width that a name has once all of its namespaces are initials.
size_t width_with_initials(const char *name, unsigned flags);

// This is the width that a name needs for its class and its member alone.
size_t width_of_essence(const char *name, unsigned flags);
