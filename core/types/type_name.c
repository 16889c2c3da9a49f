// This file gives each name of a C or C++ type one spelling.

#include <ctype.h>

#include "core/types/type.h"

// This is a run of the keywords that together name one integer type.
struct integer_words {
    bool any;
    bool is_unsigned;
    bool is_signed;
    const char *base; // It is NULL for int.
};

static bool is_word(const char *start, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(start, word, length) == 0;
}

static bool add_integer_word(struct integer_words *words, const char *start, size_t length)
{
    if (is_word(start, length, "unsigned"))
        words->is_unsigned = true;
    else if (is_word(start, length, "signed"))
        words->is_signed = true;
    else if (is_word(start, length, "long"))
        words->base = words->base && string_equal(words->base, "long") ? "long long" : "long";
    else if (is_word(start, length, "__int64"))
        words->base = "long";
    else if (is_word(start, length, "short") || is_word(start, length, "__int16"))
        words->base = "short";
    else if (is_word(start, length, "char") || is_word(start, length, "__int8"))
        words->base = "char";
    else if (!is_word(start, length, "int") && !is_word(start, length, "__int32"))
        return false;
    words->any = true;
    return true;
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

static void append_word(struct text *normal, const char *start, size_t length)
{
    if (normal->length > 0 && is_word_character(normal->data[normal->length - 1]))
        text_append_char(normal, ' ');
    text_append_bytes(normal, start, length);
}

static void flush_integer(struct text *normal, struct integer_words *words)
{
    if (!words->any)
        return;
    const char *base = words->base ? words->base : "int";
    if (words->is_unsigned)
        append_word(normal, "unsigned", strlen("unsigned"));
    else if (words->is_signed && string_equal(base, "char"))
        append_word(normal, "signed", strlen("signed"));
    append_word(normal, base, strlen(base));
    *words = (struct integer_words){0};
}

void type_name_normalise(const char *name, struct text *normal)
{
    struct integer_words words = {0};
    while (*name) {
        size_t length = 0;
        while (is_word_character(name[length]))
            length++;
        if (length > 0 && !add_integer_word(&words, name, length)) {
            flush_integer(normal, &words);
            append_word(normal, name, length);
        } else if (length == 0 && !isspace((unsigned char)*name)) {
            flush_integer(normal, &words);
            text_append_char(normal, *name);
        }
        name += length ? length : 1;
    }
    flush_integer(normal, &words);
}
