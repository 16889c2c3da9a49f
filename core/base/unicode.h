// These functions decode text that may be malformed, and escape any text so that it is safe to
// show.
#pragma once

#include "core/base/text.h"

#define REPLACEMENT_CHARACTER 0xfffdU

// This decodes one character of a non-empty string and steps past it. A byte that starts no valid
// sequence is stepped over alone, and gives false.
bool utf8_next(const char **string, uint32_t *character);

// This decodes one character from `count` (at least one) UTF-16 units and returns the units used. A
// lone surrogate comes back as itself.
size_t utf16_next(const uint16_t *units, size_t count, uint32_t *character);

// NUL and surrogates, which a C string of UTF-8 cannot hold, become U+FFFD.
void text_append_utf8(struct text *text, uint32_t character);

// This appends little-endian UTF-16, which need not be aligned, up to its first NUL.
void text_append_utf16(struct text *text, struct bytes units);

// This appends the character as it is written between `quote`s in C#. A `quote` of 0 means that
// there are no quotes, and a backslash then stands for itself.
void text_append_escaped(struct text *text, uint32_t character, char quote);

// This appends text from anywhere so that a terminal shows it and obeys none of it.
void text_append_inert(struct text *text, const char *string);

// This does what text_append_escaped() does for a whole string, and adds no quotes. Invalid bytes
// are written as \xNN.
void text_append_escaped_string(struct text *text, const char *string, char quote);
