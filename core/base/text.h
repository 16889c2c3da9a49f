// This header has a string builder, and small string helpers. A zeroed text is empty. Appending
// reports nothing: if memory runs out the text remembers it, and text_check() says so once.
#pragma once

#include <string.h>

#include "core/base/arena.h"
#include "core/base/bytes.h"
#include "core/base/error.h"

struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool exhausted;
};

#define AUTO_TEXT CLEANUP(text_deinit)

void text_deinit(struct text *text);

void text_append(struct text *text, const char *string);
void text_append_bytes(struct text *text, const void *bytes, size_t length);
void text_append_char(struct text *text, char character);
void text_repeat(struct text *text, char character, size_t count);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_append_hex(struct text *text, uint64_t number);
void text_append_decimal(struct text *text, uint64_t number);

// This appends a number as in "1,234,567".
void text_append_grouped(struct text *text, uint64_t number);

// This appends a size as in "512 B" or "1.5 GiB".
void text_append_size(struct text *text, uint64_t bytes);

// This appends the shortest decimal that reads back as the same float or double.
void text_append_real(struct text *text, double number, bool is_float);

// This ends the line that began at `start`. A newline within it becomes '?', so that text from a
// dump cannot pass for a line of its own.
void text_end_line(struct text *text, size_t start);

void text_truncate(struct text *text, size_t length);

// The string is valid until the text changes, and is never NULL.
const char *text_string(const struct text *text);
struct error *text_check(const struct text *text) MUST_CHECK;

// The bytes are valid until the text changes.
static inline struct bytes text_bytes(const struct text *text)
{
    return (struct bytes){(const uint8_t *)text->data, text->length};
}

// This copies the text into the arena. The result is NULL if memory ran out, here or in appending.
char *text_keep(const struct text *text, struct arena *arena);

static inline bool string_equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

static inline bool string_equal_ignoring_case(const char *left, const char *right)
{
    return strcasecmp(left, right) == 0;
}

static inline bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix);

// This gives what follows the last slash, or the whole path if it has none.
const char *path_basename(const char *path);

// Only `*` and `?` are special, and the pattern must match the whole string.
bool glob_match(const char *pattern, const char *string);
