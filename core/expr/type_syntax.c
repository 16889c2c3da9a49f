// This file parses the types in casts. Syntax is read before any name is looked up, so that
// "(size)" costs no DWARF.

#include <ctype.h>

#include "core/expr/syntax.h"
#include "core/modules/lookup.h"

enum {
    MOST_DECLARATORS = 8
};

// This describes a type of the form `base **(**)[2][3]`.
struct type_syntax {
    struct text base;
    unsigned pointers;
    unsigned outer_pointers;
    uint64_t lengths[MOST_DECLARATORS];
    unsigned rank;
};

static void type_syntax_deinit(struct type_syntax *syntax)
{
    text_deinit(&syntax->base);
}

static bool is_ignored_word(const char *start, size_t length)
{
    static const char *const words[] = {"const", "volatile", "struct", "class", "union", "enum"};
    array_each (word, words) {
        if (strlen(*word) == length && string_starts_with(start, *word))
            return true;
    }
    return false;
}

static unsigned scan_stars(struct scanner *scanner)
{
    unsigned count = 0;
    while (count < MOST_DECLARATORS && scan_token(scanner, "*")) {
        count++;
        scan_token(scanner, "const");
    }
    return count;
}

static bool scan_type_syntax(struct scanner *scanner, struct type_syntax *syntax)
{
    size_t length;
    while (scan_spaces(scanner), (length = name_length(scanner, scanner->at, true)) > 0) {
        if (!is_ignored_word(scanner->at, length))
            text_format(&syntax->base, "%s%.*s", syntax->base.length ? " " : "", (int)length,
                        scanner->at);
        scanner->at += length;
    }
    syntax->pointers = scan_stars(scanner);
    if (scan_token(scanner, "(")) {
        syntax->outer_pointers = scan_stars(scanner);
        if (syntax->outer_pointers == 0 || !scan_token(scanner, ")"))
            return false;
    }
    while (syntax->rank < MOST_DECLARATORS && scan_token(scanner, "[")) {
        struct value number;
        scan_spaces(scanner);
        if (!isdigit((unsigned char)*scanner->at) || error_consume(scan_number(scanner, &number)) ||
            !type_is_integral(number.type) || !scan_token(scanner, "]"))
            return false;
        syntax->lengths[syntax->rank++] = number.bits;
    }
    return syntax->base.length > 0;
}

// These are C's types where Windows differs. Its `long` has 32 bits, and so is not its __int64.
static const struct type windows_builtins[] = {
    {.kind = TYPE_INTEGER, .name = "long", .size = 4, .is_signed = true},
    {.kind = TYPE_INTEGER, .name = "unsigned long", .size = 4},
    {.kind = TYPE_CHARACTER, .name = "wchar_t", .size = 2},
};

static struct error *find_builtin(const struct program *program, const char *name,
                                  const struct type **type)
{
    const char *mark = strchr(name, '!');
    AUTO_TEXT struct text normal = {0};
    type_name_normalise(mark ? mark + 1 : name, &normal);
    bool is_windows = program && target_system(program->target) == SYSTEM_WINDOWS;
    if (is_windows && strstr(name, "__int64"))
        text_append(&normal, " long");
    *type = type_builtin(text_string(&normal));
    array_each (builtin, windows_builtins) {
        if (is_windows && string_equal(builtin->name, text_string(&normal)))
            *type = builtin;
    }
    return text_check(&normal);
}

static struct error *resolve(struct scanner *scanner, const struct type_syntax *syntax,
                             const struct type **result)
{
    const char *name = text_string(&syntax->base);
    const struct type *type;
    TRY(find_builtin(scanner->program, name, &type));
    if (!type && !scanner->program)
        return error_create(ERROR_NOT_FOUND, "no type is called %s; `open` a core dump first",
                            name);
    if (!type)
        TRY(lookup_type(scanner->program->modules, name, &type));
    for (unsigned i = 0; i < syntax->pointers; i++)
        type = ALLOCATED(type_pointer_to(scanner->arena, type, "*"));
    for (unsigned i = syntax->rank; i > 0; i--)
        type = ALLOCATED(type_array_of(scanner->arena, type, syntax->lengths[i - 1]));
    for (unsigned i = 0; i < syntax->outer_pointers; i++)
        type = ALLOCATED(type_pointer_to(scanner->arena, type, "*"));
    *result = type;
    return NULL;
}

static bool starts_operand(const char *at)
{
    return is_name_start(*at) || isdigit((unsigned char)*at) || (*at && strchr("(@$~\"'", *at)) ||
           (at[0] == '!' && at[1] != '=');
}

struct error *scan_parenthesised_type(struct scanner *scanner, bool in_sizeof,
                                      const struct type **type)
{
    *type = NULL;
    struct scanner ahead = *scanner;
    CLEANUP(type_syntax_deinit) struct type_syntax syntax = {0};
    if (!scan_type_syntax(&ahead, &syntax) || !scan_token(&ahead, ")"))
        return NULL;
    scan_spaces(&ahead);

    // "(name) - 1" and "sizeof(name)" are about a type only if one has that name.
    bool certain =
        syntax.pointers || syntax.outer_pointers || (!in_sizeof && starts_operand(ahead.at));
    bool possible =
        in_sizeof || (*ahead.at && strchr("-+*&", *ahead.at) &&
                      !string_starts_with(ahead.at, "&&") && !string_starts_with(ahead.at, "->"));
    if (certain)
        TRY(resolve(&ahead, &syntax, type));
    else if (possible)
        TRY(error_ignore(resolve(&ahead, &syntax, type), ERROR_NOT_FOUND));
    if (*type)
        *scanner = ahead;
    return NULL;
}

struct error *expr_parse_type(const char *source, struct program *program, struct arena *arena,
                              const struct type **type)
{
    struct scanner scanner = {.source = source, .at = source, .program = program, .arena = arena};
    CLEANUP(type_syntax_deinit) struct type_syntax syntax = {0};
    bool parsed = scan_type_syntax(&scanner, &syntax);
    scan_spaces(&scanner);
    if (!parsed || *scanner.at)
        return error_create(ERROR_NOT_FOUND, "%s is not the name of a type", source);
    return resolve(&scanner, &syntax, type);
}
