#include "core/types/lasting_name.h"

#define LAMBDA "$$Lambda"
#define ADDRESS "/0x"

enum {
    ADDRESS_DIGITS = 16
};

// The result is 0 unless the text begins with an address.
static size_t address_length(const char *at)
{
    return string_starts_with(at, ADDRESS) &&
                   strspn(at + strlen(ADDRESS), "0123456789abcdef") == ADDRESS_DIGITS
               ? strlen(ADDRESS) + ADDRESS_DIGITS
               : 0;
}

void text_append_lasting_name(struct text *text, const char *name)
{
    for (const char *at = name; *at;) {
        if (string_starts_with(at, LAMBDA "$")) {
            const char *number = at + strlen(LAMBDA "$");
            const char *rest = number + strspn(number, "0123456789");
            // JDK 8 has no address there.
            if (address_length(rest) || (rest > number && strchr(".; []", *rest))) {
                text_append(text, LAMBDA);
                at = rest;
            }
        }
        if (!*at)
            break;
        size_t length = address_length(at);
        if (length == 0)
            text_append_char(text, *at);
        at += max_u64(length, 1);
    }
}
