#include "core/base/unicode.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
    SUPPLEMENTARY_PLANES = 0x10000,
    LAST_CHARACTER = 0x10ffff,
};

static bool is_surrogate(uint32_t character)
{
    return character >= HIGH_SURROGATES && character < SURROGATES_END;
}

bool utf8_next(const char **string, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, SUPPLEMENTARY_PLANES};
    const uint8_t *bytes = (const uint8_t *)(*string)++;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return true;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return false;

    unsigned length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t decoded = bytes[0] & (0x7fU >> length);
    for (unsigned i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return false;
        decoded = decoded << 6 | (bytes[i] & 0x3fU);
    }
    if (decoded < smallest[length] || decoded > LAST_CHARACTER || is_surrogate(decoded))
        return false;
    *character = decoded;
    *string += length - 1;
    return true;
}

size_t utf16_next(const uint16_t *units, size_t count, uint32_t *character)
{
    *character = units[0];
    bool high = units[0] >= HIGH_SURROGATES && units[0] < LOW_SURROGATES;
    if (!high || count < 2 || units[1] < LOW_SURROGATES || units[1] >= SURROGATES_END)
        return 1;
    uint32_t upper = (uint32_t)(units[0] - HIGH_SURROGATES);
    uint32_t lower = (uint32_t)(units[1] - LOW_SURROGATES);
    *character = SUPPLEMENTARY_PLANES + (upper << 10 | lower);
    return 2;
}

// This says whether a terminal would obey or hide the character instead of showing it.
static bool is_control_character(uint32_t character)
{
    bool separates_or_reorders = (character >= 0x2028 && character <= 0x202e) ||
                                 (character >= 0x2066 && character <= 0x2069);
    return character < ' ' || (character >= 0x7f && character < 0xa0) || separates_or_reorders;
}

void text_append_utf8(struct text *text, uint32_t character)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (character == 0 || is_surrogate(character) || character > LAST_CHARACTER)
        character = REPLACEMENT_CHARACTER;
    if (character < 0x80) {
        text_append_char(text, (char)character);
        return;
    }
    size_t length = character < 0x800 ? 2 : character < SUPPLEMENTARY_PLANES ? 3 : 4;
    uint8_t bytes[4];
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (uint8_t)(0x80 | (character & 0x3f));
    bytes[0] = (uint8_t)(lead[length] | character);
    text_append_bytes(text, bytes, length);
}

void text_append_escaped(struct text *text, uint32_t character, char quote)
{
    if (character == '\n')
        text_append(text, "\\n");
    else if (character == '\r')
        text_append(text, "\\r");
    else if (character == '\t')
        text_append(text, "\\t");
    else if (character == 0)
        text_append(text, "\\0");
    else if (is_control_character(character) || is_surrogate(character))
        text_format(text, "\\u%04x", character);
    else if (quote && (character == '\\' || character == (uint32_t)quote))
        text_format(text, "\\%c", (char)character);
    else
        text_append_utf8(text, character);
}

void text_append_escaped_string(struct text *text, const char *string, char quote)
{
    while (*string) {
        uint32_t character;
        if (utf8_next(&string, &character))
            text_append_escaped(text, character, quote);
        else
            text_format(text, "\\x%02x", character);
    }
}

void text_append_inert(struct text *text, const char *string)
{
    size_t plain = 0;
    while (string[plain] >= ' ' && string[plain] <= '~')
        plain++;
    text_append_bytes(text, string, plain);
    text_append_escaped_string(text, string + plain, 0);
}

void text_append_utf16(struct text *text, struct bytes units)
{
    while (units.size >= sizeof(uint16_t) && load_u16(units.data)) {
        uint16_t pair[2] = {0};
        uint32_t character;
        memcpy(pair, units.data, units.size < sizeof(pair) ? sizeof(*pair) : sizeof(pair));
        size_t used = utf16_next(pair, ARRAY_SIZE(pair), &character);
        text_append_utf8(text, character);
        units = bytes_slice(units, used * sizeof(*pair), units.size);
    }
}
