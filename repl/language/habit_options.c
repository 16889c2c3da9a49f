#include "repl/language/habit_options.h"

#include <ctype.h>

#include "repl/language/dialect.h"

// An argument is an operand, or an option with its value.
struct argument {
    struct word word;
    const char *name;  // The name is "" for an operand.
    const char *value; // The value is as it was typed, and NULL for a flag.
    bool is_taken;
};

typedef VECTOR(struct argument) arguments;

static const struct habit_option *first_row(const struct habit *habit, const char *name)
{
    each_habit_option (option, habit) {
        if (name[0] && names_include(option->names, name))
            return option;
    }
    return NULL;
}

static bool is_own_option_with_value(const struct habit *habit, const char *name)
{
    array_each (option, meaning_command(habit->meaning)->options) {
        if (option->name && string_starts_with(name, "--") &&
            string_equal_ignoring_case(option->name, name + strlen("--")))
            return option->argument;
    }
    return false;
}

// This reads the argument at *position, and leaves *position on its last word.
static struct error *read_argument(const struct translation *translation, size_t *position,
                                   struct argument *argument)
{
    const words *all = &translation->operands;
    const char *raw = all->items[*position].raw;
    size_t length = strcspn(raw, "=");
    const char *name = ALLOCATED(arena_substring(translation->arena, raw, length));
    const struct habit_option *row = first_row(translation->habit, name);
    *argument = (struct argument){.word = all->items[*position], .name = "", .value = raw};
    if (!row && (raw[0] != '-' || !isalpha((unsigned char)raw[strspn(raw, "-")])))
        return NULL;
    argument->name = name;
    argument->value = raw[length] ? raw + length + 1 : NULL;
    bool takes_value =
        row ? row->values != NULL : is_own_option_with_value(translation->habit, name);
    if (!takes_value || argument->value)
        return NULL;
    if (++*position < all->count)
        argument->value = all->items[*position].raw;
    else if (row)
        return error_create(ERROR_USAGE, "%s %s needs a value", translation->name, name);
    return NULL;
}

static bool takes_value(const struct habit_option *row, const struct argument *argument)
{
    if (!row->values)
        return !argument->value || !argument->name[0] || row->instead;
    each_name (value, row->values) {
        if (argument->value && (!(*value)[0] || string_equal(*value, argument->value)))
            return true;
    }
    return false;
}

static struct argument *find_untaken(const arguments *all, const struct habit_option *row)
{
    vector_each (argument, all) {
        if (!argument->is_taken && names_include(row->names, argument->name) &&
            takes_value(row, argument))
            return argument;
    }
    return NULL;
}

static void append_escaped(struct text *text, const char *string)
{
    for (; *string; string++) {
        text_append(text, strchr("\"\\", *string) ? "\\" : "");
        text_append_char(text, *string);
    }
}

static struct error *fill_in(const struct translation *translation, const char *pattern,
                             const char *value, struct text *result)
{
    for (const char *brace; (brace = strchr(pattern, '{')); pattern = strchr(brace, '}') + 1) {
        text_append_bytes(result, pattern, (size_t)(brace - pattern));
        if (string_starts_with(brace, "{}")) {
            text_append(result, value);
            continue;
        }
        AUTO_VECTOR words expanded = {0};
        TRY(split_words(value, &translation->session->variables, translation->arena, &expanded));
        const char *text = expanded.count ? expanded.items[0].text : "";
        if (string_starts_with(brace, "{text}"))
            append_escaped(result, text);
        else if (value[0] != '$' && !text[strspn(text, "0123456789abcdefABCDEF`")])
            text_format(result, "0x%s", text);
        else
            text_format(result, "(%s)", value);
    }
    text_append(result, pattern);
    return NULL;
}

// `chooser` is the argument that has replaced the meaning, if one has.
static struct error *obey(struct translation *translation, const struct habit_option *row,
                          const struct argument *argument, const struct argument **chooser)
{
    if (row->instead)
        return translation_refuse(translation, argument->word.raw, row->instead);
    if (row->meaning && *chooser)
        return error_create(ERROR_USAGE, "`%s` and `%s` ask %s for different results; give one",
                            (*chooser)->word.raw, argument->word.raw, translation->name);
    if (row->meaning || row->caveat)
        translation->caveat = row->caveat;
    if (row->meaning) {
        *chooser = argument;
        translation->meaning = row->meaning;
    }
    if (row->adds) {
        text_append_char(&translation->added, ' ');
        TRY(fill_in(translation, row->adds, argument->value, &translation->added));
    }
    if (!row->filter)
        return NULL;
    AUTO_TEXT struct text filter = {0};
    TRY(fill_in(translation, row->filter, argument->value, &filter));
    return vector_push(&translation->filters, ALLOCATED(text_keep(&filter, translation->arena)));
}

static struct error *apply_rows(struct translation *translation, const arguments *all)
{
    const struct argument *chooser = NULL;
    each_habit_option (row, translation->habit) {
        const struct habit_option companion = {.names = NAMES(row->with)};
        struct argument *partner = row->with ? find_untaken(all, &companion) : NULL;
        if (row->with && !partner)
            continue;
        // A row may stand for several flags, but it takes only one value.
        for (struct argument *argument; (argument = find_untaken(all, row));) {
            argument->is_taken = true;
            if (partner)
                partner->is_taken = true;
            TRY(obey(translation, row, argument, &chooser));
            if (argument->value)
                break;
        }
    }
    return NULL;
}

static struct error *pass_on(struct translation *translation, const struct argument *argument)
{
    if (!argument->name[0])
        return vector_push(&translation->operands, argument->word);
    if (first_row(translation->habit, argument->name))
        return translation_refuse(translation, argument->word.raw,
                                  "give each option once, and a flag without a value");
    if (!string_starts_with(argument->name, "--"))
        return translation_refuse(translation, argument->word.raw, NULL);
    text_format(&translation->added, " %s", argument->word.raw);
    if (argument->value && !strchr(argument->word.raw, '='))
        text_format(&translation->added, " %s", argument->value);
    return NULL;
}

struct error *habit_apply_options(struct translation *translation)
{
    enum {
        MOST_WORDS = 1000
    };
    if (translation->operands.count > MOST_WORDS)
        return error_create(ERROR_USAGE, "%s takes at most %d words", translation->name,
                            MOST_WORDS);
    AUTO_VECTOR arguments all = {0};
    for (size_t i = 0; i < translation->operands.count; i++) {
        struct argument argument;
        TRY(read_argument(translation, &i, &argument));
        TRY(vector_push(&all, argument));
    }
    TRY(apply_rows(translation, &all));
    translation->operands.count = 0;
    vector_each (argument, &all) {
        if (!argument->is_taken)
            TRY(pass_on(translation, argument));
    }
    return text_check(&translation->added);
}
