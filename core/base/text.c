#include "core/base/text.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/vector.h"

enum {
    MOST_DECIMAL_DIGITS = 20
};

void text_deinit(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

// This lengthens the text by `length` bytes for the caller to fill.
static char *extend(struct text *text, size_t length)
{
    size_t wanted = text->length + length + 1;
    if (wanted > text->capacity &&
        error_consume(vector_grow(&text->data, &text->capacity, wanted, 1))) {
        text->exhausted = true;
        return NULL;
    }
    char *room = text->data + text->length;
    text->length += length;
    text->data[text->length] = '\0';
    return room;
}

void text_append(struct text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_append_bytes(struct text *text, const void *bytes, size_t length)
{
    char *room = extend(text, length);
    if (room && length)
        memcpy(room, bytes, length);
}

void text_append_char(struct text *text, char character)
{
    char *room = extend(text, 1);
    if (room)
        *room = character;
}

void text_repeat(struct text *text, char character, size_t count)
{
    char *room = extend(text, count);
    if (room)
        memset(room, character, count);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = length > 0 ? extend(text, (size_t)length) : NULL;
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

// This is written out because printf dominates the time to list millions of objects.
static inline void append_digits(struct text *text, uint64_t number, unsigned base)
{
    char digits[MOST_DECIMAL_DIGITS];
    char *end = digits + sizeof(digits);
    char *first = end;
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    text_append_bytes(text, first, (size_t)(end - first));
}

void text_append_hex(struct text *text, uint64_t number)
{
    text_append(text, "0x");
    append_digits(text, number, 16);
}

void text_append_decimal(struct text *text, uint64_t number)
{
    append_digits(text, number, 10);
}

void text_append_grouped(struct text *text, uint64_t number)
{
    if (number < 1000) {
        text_append_decimal(text, number);
        return;
    }
    text_append_grouped(text, number / 1000);
    text_format(text, ",%03u", (unsigned)(number % 1000));
}

void text_append_size(struct text *text, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < KIB) {
        text_append_decimal(text, bytes);
        text_append(text, " B");
        return;
    }
    double scaled = (double)bytes / KIB;
    size_t unit = 0;
    for (; scaled >= KIB; unit++)
        scaled /= KIB;
    text_format(text, "%.1f %s", scaled, units[unit]);
}

void text_append_real(struct text *text, double number, bool is_float)
{
    char digits[40];
    for (int precision = is_float ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof(digits), "%.*g", precision, number);
        if (is_float ? strtof(digits, NULL) == (float)number : strtod(digits, NULL) == number)
            break;
    }
    text_append(text, digits);
}

void text_end_line(struct text *text, size_t start)
{
    for (size_t i = start; i < text->length; i++) {
        if (text->data[i] == '\n')
            text->data[i] = '?';
    }
    text_append_char(text, '\n');
}

void text_truncate(struct text *text, size_t length)
{
    if (length >= text->length)
        return;
    text->length = length;
    text->data[length] = '\0';
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct error *text_check(const struct text *text)
{
    return text->exhausted ? error_no_memory() : NULL;
}

char *text_keep(const struct text *text, struct arena *arena)
{
    return text->exhausted ? NULL : arena_substring(arena, text_string(text), text->length);
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && string_equal(string + length - suffix_length, suffix);
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *after_character(const char *string)
{
    do
        string++;
    while ((*string & 0xc0) == 0x80);
    return string;
}

// Only the latest star is ever retried, which keeps the worst case quadratic.
bool glob_match(const char *pattern, const char *string)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*string) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = string;
        } else if (*pattern == '?') {
            pattern++;
            string = after_character(string);
        } else if (*pattern == *string) {
            pattern++;
            string++;
        } else if (after_star) {
            pattern = after_star;
            retry = after_character(retry);
            string = retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
