// This file breaks prose into lines that fit a terminal.
#pragma once

#include "core/base/text.h"

// This appends one paragraph, escaped so that a terminal obeys none of it, and without a closing
// newline. The text's last line must have reached column `start`, and further lines begin with
// `indent` spaces. A `width` of 0, which an output has unless it is a terminal, gives one line.
void text_append_wrapped(struct text *text, const char *prose, size_t start, size_t indent,
                         size_t width);

// This appends as much of `*rest` as fits one line of `width` columns, and steps past it. The line
// ends between words, unless a word is longer than the line.
void text_append_line_of(struct text *text, const char **rest, size_t width);
