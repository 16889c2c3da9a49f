// This file scans the tokens of expressions: names, numbers and strings.

#include <ctype.h>
#include <strings.h>

#include "core/base/unicode.h"
#include "core/expr/syntax.h"

void scan_spaces(struct scanner *scanner)
{
    while (isspace((unsigned char)*scanner->at))
        scanner->at++;
}

bool scan_token(struct scanner *scanner, const char *token)
{
    scan_spaces(scanner);
    if (!string_starts_with(scanner->at, token))
        return false;
    scanner->at += strlen(token);
    return true;
}

struct error *scan_error(struct scanner *scanner, const char *expected)
{
    scan_spaces(scanner);
    if (!*scanner->at)
        return error_create(ERROR_USAGE, "expected %s at the end of `%.200s`", expected,
                            scanner->source);
    return error_create(ERROR_USAGE, "expected %s at `%.40s`", expected, scanner->at);
}

struct error *scan_expect(struct scanner *scanner, const char *token)
{
    return scan_token(scanner, token) ? NULL : scan_error(scanner, token);
}

bool is_name_start(char character)
{
    return isalpha((unsigned char)character) || character == '_' || (character & 0x80);
}

// Compilers put $ and @ into the names that they make up.
static size_t name_rest_length(const char *start)
{
    size_t length = 0;
    while (is_name_start(start[length]) || isdigit((unsigned char)start[length]) ||
           start[length] == '$' || start[length] == '@')
        length++;
    return length;
}

size_t identifier_length(const char *start)
{
    return is_name_start(*start) ? name_rest_length(start) : 0;
}

static size_t template_length(const char *start)
{
    unsigned angles = 0;
    unsigned parentheses = 0;
    for (const char *at = start; *start == '<' && *at; at++) {
        angles += *at == '<';
        parentheses += *at == '(';
        if (*at == ')' && parentheses-- == 0)
            break;
        if (*at == '>' && --angles == 0)
            return (size_t)(at + 1 - start);
    }
    return 0;
}

size_t generated_name_length(const char *start)
{
    size_t length = template_length(start);
    return length || *start == '$' ? length + name_rest_length(start + length) : 0;
}

// A file's name may hold signs that are operators elsewhere; it must then be a real module's.
static size_t module_prefix_length(const struct scanner *scanner, const char *start)
{
    size_t length = 0;
    while (isalnum((unsigned char)start[length]) ||
           (start[length] && strchr("_.+-", start[length])))
        length++;
    if (start[length] != '!' || !is_name_start(start[length + 1]))
        return 0;
    if (length == identifier_length(start))
        return length + 1;
    AUTO_FREE char *name = strndup(start, length);
    struct module *module;
    return name && scanner->program &&
                   !error_consume(modules_find(scanner->program->modules, name, &module))
               ? length + 1
               : 0;
}

static bool is_member_start(char character)
{
    return is_name_start(character) || character == '<' || character == '"';
}

// These members have no identifier: "~Cart", "operator+=", and Microsoft's "`vftable'".
static size_t special_member_length(const char *start)
{
    if (*start == '~')
        return is_name_start(start[1]) ? 1 + identifier_length(start + 1) : 0;
    if (*start == '`')
        return strchr(start, '\'') ? strcspn(start, "'") + 1 : 0;
    if (!string_starts_with(start, "operator"))
        return 0;
    const char *sign = start + strlen("operator");
    size_t length = string_starts_with(sign, "()") || string_starts_with(sign, "[]")
                        ? strlen("()")
                        : strspn(sign, "+-*/%^&|~!=<>");
    return length ? strlen("operator") + length : 0;
}

size_t name_length(const struct scanner *scanner, const char *start, bool in_type)
{
    if (!is_name_start(*start))
        return 0;
    const char *at = start + module_prefix_length(scanner, start);
    for (;;) {
        at += identifier_length(at);
        const char *after = at + template_length(at);
        if (in_type || string_starts_with(after, "::") ||
            (after[0] == '.' && is_member_start(after[1])))
            at = after;
        size_t special =
            string_starts_with(at, "::") ? special_member_length(at + strlen("::")) : 0;
        if (special)
            return (size_t)(at - start) + strlen("::") + special;
        if (!string_starts_with(at, "::") || !is_name_start(at[strlen("::")]))
            return (size_t)(at - start);
        at += strlen("::");
    }
}

static struct error *scan_digits(struct scanner *scanner, unsigned base, uint64_t *number)
{
    const char *first = scanner->at;
    for (*number = 0;; scanner->at++) {
        int character = tolower((unsigned char)*scanner->at);
        if (character == '`' && scanner->at > first)
            continue;
        if (!(base == 16 ? isxdigit(character) : isdigit(character)))
            return scanner->at > first ? NULL : scan_error(scanner, "digits");
        uint64_t digit = (uint64_t)(isdigit(character) ? character - '0' : character - 'a' + 10);
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            return error_create(ERROR_USAGE, "the number at `%.40s` needs more than 64 bits",
                                first);
    }
}

static struct error *scan_suffix(struct scanner *scanner, uint64_t *unit, bool *is_unsigned)
{
    static const struct {
        const char *name;
        uint64_t bytes;
    } units[] = {
        {"", 1},
        {"B", 1},
        {"KiB", KIB},
        {"MiB", MIB},
        {"GiB", GIB},
        {"TiB", KIB * GIB},
        {"KB", 1000},
        {"MB", 1000000},
        {"GB", 1000000000},
        {"TB", 1000000000000},
    };
    const char *suffix = scanner->at;
    size_t length = identifier_length(suffix);
    scanner->at += length;
    array_each (known, units) {
        *unit = known->bytes;
        if (strlen(known->name) == length && strncasecmp(suffix, known->name, length) == 0)
            return NULL;
    }
    *unit = 1;
    *is_unsigned = memchr(suffix, 'u', length) || memchr(suffix, 'U', length);
    if (strspn(suffix, "uUlL") == length)
        return NULL;
    return error_create(ERROR_USAGE,
                        "a number cannot end in `%.*s`; write hex as 0x1f, and sizes as 512MiB",
                        (int)length, suffix);
}

static struct error *scan_real(struct scanner *scanner, struct value *number)
{
    char *end;
    double real = strtod(scanner->at, &end);
    scanner->at = end;
    uint64_t unit;
    bool is_unsigned = false;
    TRY(scan_suffix(scanner, &unit, &is_unsigned));
    real *= (double)unit;
    bool is_size = unit > 1 && real < (double)INT64_MAX;
    *number =
        is_size ? value_of_bits(&type_long, (uint64_t)real) : value_of_real(&type_double, real);
    return NULL;
}

struct error *scan_number(struct scanner *scanner, struct value *number)
{
    const char *at = scanner->at;
    const char *after_digits = at + strspn(at, "0123456789");
    bool has_exponent =
        tolower((unsigned char)after_digits[0]) == 'e' && isdigit((unsigned char)after_digits[1]);
    unsigned base = at[strspn(at, "0123456789abcdefABCDEF")] == '`' ? 16 : 10;
    if (strncasecmp(at, "0x", 2) == 0 || strncasecmp(at, "0n", 2) == 0) {
        base = tolower((unsigned char)at[1]) == 'x' ? 16 : 10;
        scanner->at += 2;
    } else if (base == 10 &&
               (has_exponent || (after_digits[0] == '.' && !is_name_start(after_digits[1])))) {
        return scan_real(scanner, number);
    }

    uint64_t bits;
    uint64_t unit;
    bool is_unsigned = false;
    TRY(scan_digits(scanner, base, &bits));
    TRY(scan_suffix(scanner, &unit, &is_unsigned));
    if (__builtin_mul_overflow(bits, unit, &bits))
        return error_create(ERROR_USAGE, "the size at `%.40s` needs more than 64 bits", at);
    *number =
        value_of_bits(is_unsigned || bits > INT64_MAX ? &type_unsigned_long : &type_long, bits);
    return NULL;
}

struct error *expr_parse_number(const char *source, struct value *number)
{
    struct scanner scanner = {.source = source, .at = source};
    if (!isxdigit((unsigned char)*source))
        return scan_error(&scanner, "a number");
    TRY(scan_number(&scanner, number));
    return *scanner.at ? scan_error(&scanner, "the end of the number") : NULL;
}

static void scan_escape(struct scanner *scanner, struct text *text)
{
    enum {
        UNICODE_DIGITS = 4
    };
    static const char letters[] = "nrt";
    char letter = *scanner->at++;
    if (letter == 'u' && strspn(scanner->at, "0123456789abcdefABCDEF") >= UNICODE_DIGITS) {
        char digits[UNICODE_DIGITS + 1] = {0};
        memcpy(digits, scanner->at, UNICODE_DIGITS);
        text_append_utf8(text, (uint32_t)strtoul(digits, NULL, 16));
        scanner->at += UNICODE_DIGITS;
    } else if (strchr(letters, letter)) {
        text_append_char(text, "\n\r\t"[strchr(letters, letter) - letters]);
    } else {
        text_append_char(text, letter);
    }
}

struct error *scan_string(struct scanner *scanner, const char **string)
{
    AUTO_TEXT struct text text = {0};
    char quote = *scanner->at++;
    while (*scanner->at != quote) {
        if (!*scanner->at)
            return scan_error(scanner, "a closing quote");
        char character = *scanner->at++;
        if (character == '\\' && quote == '"' && *scanner->at)
            scan_escape(scanner, &text);
        else
            text_append_char(&text, character);
    }
    scanner->at++;
    *string = ALLOCATED(text_keep(&text, scanner->arena));
    return NULL;
}
