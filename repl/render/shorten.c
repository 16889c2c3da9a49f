#include "repl/render/shorten.h"

#include <ctype.h>

#include "repl/render/cell_text.h"

#define ELLIPSIS "..."

enum argument_form {
    ARGUMENTS_WHOLE,
    ARGUMENTS_WITH_INITIALS,
    ARGUMENTS_WITHOUT_NAMESPACES,
};

enum {
    // A name with more namespaces or lists than this has the rest shortened in one step.
    MOST_STEPS = 12,
    // A longer name is only cut, since matching brackets that a dump left open takes quadratic
    // time.
    LONGEST_NAME = 4096,
};

// A form says how much of a name is kept. Arguments are those of generics, and parameters.
struct form {
    enum argument_form arguments;
    size_t initials; // This many of the name's own namespaces become initials.
    bool drops_namespaces;
    size_t lists_left_out; // This many lists of arguments become "...", from the left.
};

static const struct form essence = {ARGUMENTS_WITHOUT_NAMESPACES, SIZE_MAX, true, SIZE_MAX};

static bool is_in_identifier(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

static size_t separator_length(const char *string)
{
    return string[0] == '.' && string[1] ? 1 : string_starts_with(string, "::") ? 2 : 0;
}

// The result is what follows the bracket that closes the one at `string`, or NULL if none does.
static const char *skip_brackets(const char *string)
{
    for (size_t depth = 0; *string; string++) {
        depth += *string == '<' || *string == '(';
        if ((*string == '>' || *string == ')') && --depth == 0)
            return string + 1;
    }
    return NULL;
}

// This says whether the name has two parts or more, as a class with its member does. The second dot
// of "..ctor" is the member's own.
static bool has_member(const char *name)
{
    for (const char *next = name; next && *next && !strchr(" (", *next);) {
        if (next > name && separator_length(next))
            return true;
        next = *next == '<' ? skip_brackets(next) : next + 1;
    }
    return false;
}

// The result is what follows the namespace that the name starts with, or NULL if it has none.
static const char *skip_namespace(const char *name, bool is_member)
{
    const char *end = name;
    while (is_in_identifier(*end))
        end++;
    if (end == name || isdigit((unsigned char)*name) || !separator_length(end))
        return NULL;
    end += separator_length(end);
    // In "libc.so.6+0x10" the dots are a file's.
    bool is_library = string_starts_with(end, "so.");
    return is_library || (is_member && !has_member(end)) ? NULL : end;
}

// This appends the namespaces that a name starts with, and gives the rest of the name.
static const char *append_namespaces(struct text *text, const char *name, bool is_member,
                                     size_t initials, bool drops)
{
    size_t count = 0;
    for (const char *rest; (rest = skip_namespace(name, is_member)); name = rest, count++) {
        const char *end = rest;
        if (drops)
            continue;
        if (count < initials) {
            end = name;
            step_over_character(&end);
        }
        text_append_bytes(text, name, (size_t)(end - name));
        if (count < initials)
            text_append(text, rest[-1] == '.' ? "." : "::");
    }
    return name;
}

// The result is the end of what is no part of a name, or NULL if `next` starts no such thing. That
// is a quoted key, or a remark such as " (Shop.Cart.cs:12)".
static const char *skip_aside(const char *next, char before)
{
    if (*next == '(' && before == ' ')
        return skip_brackets(next);
    const char *quote = *next == '"' ? strrchr(next + 1, '"') : NULL;
    return quote ? quote + 1 : NULL;
}

// A bracket after a dot or a plus is part of a name that a compiler made, as in "Cart+<Add>d__3".
static const char *skip_arguments(const char *next, char before)
{
    bool opens = (*next == '<' || *next == '(') && (is_in_identifier(before) || before == '>');
    const char *end = opens ? skip_brackets(next) : NULL;
    return end && end - next > (ptrdiff_t)strlen("<" ELLIPSIS ">") ? end : NULL;
}

static void write_form(struct text *text, const char *name, unsigned flags, struct form form)
{
    text_truncate(text, 0);
    if (strlen(name) > LONGEST_NAME) {
        text_append(text, name);
        return;
    }
    size_t depth = 0;
    char before = ' ';
    for (const char *next = name; *next; before = next[-1]) {
        bool starts_name = strchr(" <(,", before);
        if (starts_name && depth == 0)
            next = append_namespaces(text, next, !(flags & COLUMN_NAMES_TYPE), form.initials,
                                     form.drops_namespaces);
        else if (starts_name && form.arguments != ARGUMENTS_WHOLE)
            next = append_namespaces(text, next, false, SIZE_MAX,
                                     form.arguments != ARGUMENTS_WITH_INITIALS);
        const char *end = depth == 0 ? skip_aside(next, before) : NULL;
        if (end) {
            text_append_bytes(text, next, (size_t)(end - next));
        } else if (form.lists_left_out > 0 && (end = skip_arguments(next, before))) {
            form.lists_left_out--;
            text_format(text, "%c" ELLIPSIS "%c", *next, end[-1]);
        } else if (*next) {
            depth += *next == '<' || *next == '(';
            depth -= depth > 0 && (*next == '>' || *next == ')');
            text_append_char(text, *next);
            end = next + 1;
        } else {
            return;
        }
        next = end;
    }
}

static bool fits_in_form(struct text *text, const char *name, unsigned flags, struct form form,
                         size_t width)
{
    write_form(text, name, flags, form);
    return display_width(text_string(text)) <= width;
}

// This leaves in `text` the fullest form of the name that fits, or else the form that is to be cut.
static void choose_form(struct text *text, const char *name, unsigned flags, size_t width)
{
    struct form form = {.arguments = ARGUMENTS_WITH_INITIALS};
    for (; form.initials <= MOST_STEPS; form.initials++) {
        if (fits_in_form(text, name, flags, form, width))
            return;
    }
    form = (struct form){.arguments = ARGUMENTS_WITHOUT_NAMESPACES, .initials = SIZE_MAX};
    for (; form.lists_left_out <= MOST_STEPS; form.lists_left_out++) {
        struct form barer = form;
        barer.drops_namespaces = true;
        if (!fits_in_form(text, name, flags, form, width) &&
            !fits_in_form(text, name, flags, barer, width))
            continue;
        // Types often differ only in their arguments, so a part of those is better than blank
        // space.
        bool wastes_room = display_width(text_string(text)) < width * 2 / 3;
        if ((flags & COLUMN_NAMES_TYPE) && form.lists_left_out > 0 && wastes_room) {
            barer.lists_left_out--;
            write_form(text, name, flags, barer);
        }
        return;
    }
    write_form(text, name, flags, essence);
}

static void append_cut(struct text *text, const char *string, unsigned flags, size_t width)
{
    size_t whole = display_width(string);
    if (whole <= width || width <= strlen(ELLIPSIS)) {
        text_append(text, string);
        return;
    }
    // The end of a name or a path tells more than its start, and a member stays whole if it can.
    size_t room = width - strlen(ELLIPSIS);
    size_t most_head = flags & COLUMN_KEEPS_START ? room : room / 3;
    const char *dot = flags & COLUMN_NAMES_MEMBER ? strrchr(string, '.') : NULL;
    if (dot && display_width(dot + 1) <= room)
        most_head = min_u64(most_head, room - display_width(dot + 1));

    const char *next = string;
    size_t head = 0;
    for (const char *after = next; *after; next = after) {
        size_t one = step_over_character(&after);
        if (head + one > most_head)
            break;
        head += one;
    }
    text_append_bytes(text, string, (size_t)(next - string));
    text_append(text, ELLIPSIS);
    for (size_t tail = whole - head; head + tail > room;)
        tail -= step_over_character(&next);
    text_append(text, next);
}

void text_append_shortened(struct text *text, const char *string, unsigned flags, size_t width)
{
    AUTO_TEXT struct text shorter = {0};
    if ((flags & COLUMN_NAMES_CODE) && display_width(string) > width) {
        choose_form(&shorter, string, flags, width);
        text->exhausted |= shorter.exhausted;
        string = text_string(&shorter);
    }
    append_cut(text, string, flags, width);
}

static size_t width_in_form(const char *name, unsigned flags, struct form form)
{
    AUTO_TEXT struct text text = {0};
    write_form(&text, name, flags, form);
    return display_width(text_string(&text));
}

size_t width_with_initials(const char *name, unsigned flags)
{
    return width_in_form(name, flags,
                         (struct form){.arguments = ARGUMENTS_WITH_INITIALS, .initials = SIZE_MAX});
}

size_t width_of_essence(const char *name, unsigned flags)
{
    return width_in_form(name, flags, essence);
}
