#include "core/formats/packed/apport.h"

#include <limits.h>

enum {
    BITS_PER_DIGIT = 6,
    DIGITS_PER_GROUP = 4,
    BYTES_AT_ONCE = 1 << 16,
};

bool apport_find_core(FILE *report)
{
    static const char key[] = "\nCoreDump: base64\n";
    size_t matched = 0;
    for (int next; key[matched] && (next = getc_unlocked(report)) != EOF;)
        matched = next == key[matched] ? matched + 1 : next == '\n';
    return !key[matched] && getc_unlocked(report) == ' ';
}

static int digit_value(int character)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = character > 0 ? strchr(digits, character) : NULL;
    return found ? (int)(found - digits) : -1;
}

// Each line is encoded by itself, so padding may come anywhere.
void apport_read_core(FILE *report, struct text *bytes)
{
    text_truncate(bytes, 0);
    uint32_t bits = 0;
    for (unsigned count = 0; count % DIGITS_PER_GROUP || bytes->length < BYTES_AT_ONCE;) {
        int next = getc_unlocked(report);
        // A line that begins at the margin is the next key.
        if (next == '\n' && getc_unlocked(report) != ' ') {
            while (getc_unlocked(report) != EOF)
                continue;
        }
        if (next == EOF || bytes->exhausted)
            return;
        int digit = digit_value(next);
        if (digit < 0) {
            count = 0;
            continue;
        }
        bits = bits << BITS_PER_DIGIT | (uint32_t)digit;
        unsigned place = count++ % DIGITS_PER_GROUP;
        if (place > 0)
            text_append_char(bytes, (char)(bits >> (place + 1) * BITS_PER_DIGIT % CHAR_BIT));
    }
}
