#include "runtimes/dotnet/recording/spelling.h"

#include "runtimes/dotnet/metadata/name_path.h"

enum {
    DEEPEST_ARGUMENT = 32,
    LONGEST_RESPELT = 4096,
};

// A compiler's own name begins with brackets, as "<<Main>$>d__0" does, which hold no arguments.
static const char *end_of_part(const char *at)
{
    for (int open = 0; *at && (open > 0 || *at == '<'); at++) {
        open += (*at == '<') - (*at == '>');
        if (open == 0) {
            at++;
            break;
        }
    }
    while (*at && !strchr("+[]<>,", *at))
        at += at[0] == '.' && at[1] == '<' ? 1 + strcspn(at, ">") - !strchr(at, '>') : 1;
    return at;
}

static bool begins_arguments(const char *at)
{
    return *at == '<' || (*at == '[' && !strchr("],*", at[1]));
}

// The result is where the type's name ends, or NULL if it is not understood.
static const char *append_type(struct text *text, const char *at, unsigned depth)
{
    struct name_path path = {.count = 0};
    AUTO_TEXT struct text arguments = {0};
    size_t count = 0;
    for (bool has_more = true; has_more; at += has_more) {
        if (path.count == MOST_NAME_PARTS || depth > DEEPEST_ARGUMENT)
            return NULL;
        const char *end = end_of_part(at);
        path.parts[path.count++] =
            (struct name_part){{(const uint8_t *)at, (size_t)(end - at)}, PART_TYPE};
        at = end;
        has_more = *at == '+';
    }
    for (bool has_more = begins_arguments(at); has_more; count++) {
        at = append_type(&arguments, at + 1, depth + 1);
        if (!at || !*at)
            return NULL;
        text_append_bytes(&arguments, "", 1);
        has_more = *at == ',';
        at += !has_more;
    }
    name_path_append(&path, text_string(&arguments), arguments.exhausted ? 0 : count, text);
    const char *suffix = at;
    while (*at == '*' || *at == '&' || (*at == '[' && at[1 + strspn(at + 1, ",*")] == ']'))
        at += *at == '[' ? 2 + strspn(at + 1, ",*") : 1;
    text_append_bytes(text, suffix, (size_t)(at - suffix));
    return at;
}

void text_append_recorded_type(struct text *text, const char *name)
{
    size_t start = text->length;
    const char *end = strlen(name) <= LONGEST_RESPELT ? append_type(text, name, 0) : NULL;
    if (end && !*end && text->length - start <= 2 * (size_t)LONGEST_RESPELT)
        return;
    text_truncate(text, start);
    text_append(text, name);
}
