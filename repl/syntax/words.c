#include "repl/syntax/words.h"

#include <ctype.h>

#include "repl/syntax/variables.h"

#define SPACES " \t\r"

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

// The result is NULL if the quote is not closed on its line.
static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    for (; *at != quote; at++) {
        at += *at == '\\' && quote == '"' && at[1];
        if (!*at || *at == '\n')
            return NULL;
    }
    return at + 1;
}

static bool starts_comment(const char *start, const char *at)
{
    return *at == '#' && (at == start || isspace((unsigned char)at[-1]) || at[-1] == ';');
}

// This steps over one character, or one quoted or bracketed whole. The result is NULL if that is
// not closed.
static const char *skip_unit(const char *start)
{
    const char *at = start;
    size_t depth = 0;
    do {
        if (is_quote(*at)) {
            at = skip_quoted(at);
        } else if (string_starts_with(at, "::`") && at[strcspn(at, "'\n")] == '\'') {
            // The apostrophe of Microsoft's "Cart::`vftable'" opens no quote.
            at += strcspn(at, "'") + 1;
        } else if (depth > 0 && starts_comment(start, at)) {
            at += strcspn(at, "\n");
        } else {
            depth += *at == '(' || *at == '{';
            depth -= depth > 0 && (*at == ')' || *at == '}');
            at++;
        }
    } while (at && *at && depth > 0);
    return depth > 0 ? NULL : at;
}

static struct error *unclosed(const char *at)
{
    return error_create(ERROR_USAGE, "a quote or bracket is not closed in `%.*s`",
                        (int)min_u64(strcspn(at, "\n"), 60), at);
}

static struct error *add_stage(struct statement *statement, const char *start, const char *end,
                               struct arena *arena)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (start == end)
        return error_create(ERROR_USAGE,
                            "`|` needs a command on each side; write bitwise or in parentheses");
    return vector_push(&statement->stages,
                       ALLOCATED(arena_substring(arena, start, (size_t)(end - start))));
}

struct error *next_statement(const char **source, struct arena *arena, struct statement *statement)
{
    const char *stage = *source + strspn(*source, SPACES);
    const char *at = stage;
    while (*at && *at != ';' && *at != '\n' && !starts_comment(stage, at)) {
        if (string_starts_with(at, "||")) {
            at += strlen("||");
        } else if (*at == '|') {
            TRY(add_stage(statement, stage, at, arena));
            stage = at = at + 1 + strspn(at + 1, SPACES);
            if (*at != '!')
                continue;
            size_t length = strcspn(++at, "\n");
            statement->shell = ALLOCATED(arena_substring(arena, at, length));
            *source = at + length;
            return NULL;
        } else if (skip_unit(at)) {
            at = skip_unit(at);
        } else {
            return unclosed(at);
        }
    }
    if (at > stage || statement->stages.count > 0)
        TRY(add_stage(statement, stage, at, arena));
    if (*at == '#')
        at += strcspn(at, "\n");
    *source = at + (*at != '\0');
    return NULL;
}

size_t block_depth_after(const char *lines, size_t depth)
{
    const char *at = lines;
    while (at && *at) {
        bool starts_shell = depth == 0 && *at == '|' && at[1 + strspn(at + 1, SPACES)] == '!';
        if (starts_comment(lines, at) || starts_shell) {
            at += strcspn(at, "\n");
        } else if (is_quote(*at) || (depth == 0 && *at != '{')) {
            at = skip_unit(at);
        } else {
            depth += *at == '(' || *at == '{';
            depth -= *at == ')' || *at == '}';
            at++;
        }
    }
    return at ? depth : 0;
}

const char *inside_brackets(const char *string, char open, struct arena *arena)
{
    const char *end = *string == open ? skip_unit(string) : NULL;
    return end && !*end ? arena_substring(arena, string + 1, (size_t)(end - string) - 2) : NULL;
}

size_t variable_reference_length(const char *string)
{
    if (string[0] != '$' || !(isalpha((unsigned char)string[1]) || string[1] == '_'))
        return 0;
    size_t length = 1;
    while (isalnum((unsigned char)string[length]) || string[length] == '_')
        length++;
    return length;
}

static void append_unquoted(struct text *text, const char *start, const char *end)
{
    char quote = *start;
    for (const char *at = start + 1; at < end - 1; at++) {
        at += quote == '"' && *at == '\\' && (at[1] == '"' || at[1] == '\\');
        text_append_char(text, *at);
    }
}

static struct error *read_word(const char **source, const struct map *variables, struct text *text)
{
    const char *at = *source;
    size_t reference = variables ? variable_reference_length(at) : 0;
    if (reference) {
        int length = (int)reference - 1;
        const struct session_variable *variable = map_get_prefix(variables, at + 1, reference - 1);
        if (!variable)
            return error_create(ERROR_USAGE,
                                "$%.*s is not set; use `set %.*s = VALUE` or -D %.*s=VALUE", length,
                                at + 1, length, at + 1, length, at + 1);
        text_append(text, variable->text);
        at += reference;
    }
    while (*at && !isspace((unsigned char)*at)) {
        const char *end = skip_unit(at);
        if (!end)
            return unclosed(at);
        if (is_quote(*at))
            append_unquoted(text, at, end);
        else
            text_append_bytes(text, at, (size_t)(end - at));
        at = end;
    }
    *source = at;
    return NULL;
}

struct error *split_words(const char *stage, const struct map *variables, struct arena *arena,
                          words *result)
{
    AUTO_TEXT struct text text = {0};
    while (*(stage += strspn(stage, SPACES "\n\v\f"))) {
        struct word word = {.rest = stage};
        text_truncate(&text, 0);
        TRY(read_word(&stage, variables, &text));
        word.text = ALLOCATED(text_keep(&text, arena));
        word.raw = ALLOCATED(arena_substring(arena, word.rest, (size_t)(stage - word.rest)));
        TRY(vector_push(result, word));
    }
    return NULL;
}

void text_append_word(struct text *text, const char *value)
{
    if (*value && *value != '-' && !strpbrk(value, " \t\n\"'\\;|#${}()")) {
        text_append(text, value);
        return;
    }
    text_append_char(text, '"');
    for (; *value; value++) {
        text_append(text, *value == '"' || *value == '\\' ? "\\" : "");
        text_append_char(text, *value);
    }
    text_append_char(text, '"');
}
