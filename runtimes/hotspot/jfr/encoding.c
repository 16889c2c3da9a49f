#include "runtimes/hotspot/jfr/encoding.h"

uint64_t jfr_integer_near_end(struct cursor *cursor)
{
    uint64_t value = 0;
    unsigned shift = 0;
    for (size_t i = 1; i < JFR_LONGEST_INTEGER; i++, shift += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= byte % VARINT_MORE << shift;
        if (byte < VARINT_MORE)
            return value;
    }
    return value | cursor_unsigned(cursor, 1) << shift;
}

// This counts the last bytes of integers, a word at a time. A word that begins with an integer and
// has any last byte has no integer of nine bytes.
void jfr_skip_integers(struct cursor *cursor, uint64_t count)
{
    while (count > 0 && !cursor->overrun) {
        uint64_t ends = 0;
        if (count >= sizeof(ends) && cursor->offset + sizeof(ends) <= cursor->bytes.size)
            ends = ~load_u64(cursor->bytes.data + cursor->offset) & UINT64_C(0x8080808080808080);
        if (ends) {
            count -= (ends >> 7) * UINT64_C(0x0101010101010101) >> 56;
            cursor->offset += sizeof(ends) - (unsigned)__builtin_clzll(ends) / 8;
        } else {
            jfr_integer(cursor);
            count--;
        }
    }
}

static void take_utf16(struct cursor *cursor, struct text *text)
{
    uint16_t units[2] = {0};
    size_t held = 0;
    for (uint64_t left = jfr_count(cursor); (left > 0 || held > 0) && !cursor->overrun;) {
        for (; left > 0 && held < ARRAY_SIZE(units); left--)
            units[held++] = (uint16_t)jfr_integer(cursor);
        uint32_t character;
        held -= utf16_next(units, held, &character);
        if (held > 0)
            units[0] = units[1];
        if (text)
            text_append_utf8(text, character);
    }
}

static void take_bytes(struct cursor *cursor, bool is_latin1, struct text *text)
{
    uint64_t size = jfr_count(cursor);
    const uint8_t *bytes = cursor_take(cursor, size);
    if (!bytes || !text)
        return;
    if (!is_latin1 && !memchr(bytes, 0, size)) {
        text_append_bytes(text, bytes, size);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        if (is_latin1 || !bytes[i])
            text_append_utf8(text, bytes[i]);
        else
            text_append_char(text, (char)bytes[i]);
    }
}

enum jfr_string_form jfr_string(struct cursor *cursor, struct text *text, uint64_t *key)
{
    uint64_t form = cursor_unsigned(cursor, 1);
    if (form == STRING_POOLED)
        *key = jfr_integer(cursor);
    else if (form == STRING_UTF16)
        take_utf16(cursor, text);
    else if (form == STRING_UTF8 || form == STRING_LATIN1)
        take_bytes(cursor, form == STRING_LATIN1, text);
    else if (form > STRING_LATIN1)
        cursor->overrun = true;
    return cursor->overrun ? STRING_NULL : (enum jfr_string_form)form;
}
