// Decoding of text that may be malformed, and quoting that makes any text safe to show.
#pragma once

#include "core/base/text.h"

#define REPLACEMENT_CHARACTER 0xfffdU

// Decodes one character of a non-empty string and steps past it. A byte that starts no valid
// sequence is stepped over alone, and gives false.
bool utf8_next(const char **string, uint32_t *character);

// Decodes one character from `count` (at least one) UTF-16 units and returns the units used.
// A lone surrogate comes back as itself.
size_t utf16_next(const uint16_t *units, size_t count, uint32_t *character);

// NUL and surrogates, which a C string of UTF-8 cannot hold, become U+FFFD.
void text_append_utf8(struct text *text, uint32_t character);

// The character as it is written between `quote`s in C#; 0 for no quotes, and then a backslash
// stands for itself.
void text_append_escaped(struct text *text, uint32_t character, char quote);

// Appends text from anywhere so that a terminal shows it and obeys none of it.
void text_append_inert(struct text *text, const char *string);

// The same for a whole string, without the quotes. Invalid bytes are written as \xNN.
void text_append_escaped_string(struct text *text, const char *string, char quote);
