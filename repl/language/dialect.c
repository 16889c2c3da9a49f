#include "repl/language/dialect.h"

#include "repl/language/habit_options.h"

#define BLANKS " \t\n"

static void translation_deinit(struct translation *translation)
{
    vector_deinit(&translation->operands);
    vector_deinit(&translation->filters);
    text_deinit(&translation->arguments);
    text_deinit(&translation->added);
}

const struct command *meaning_command(const char *meaning)
{
    char name[32] = {0};
    if (meaning)
        memcpy(name, meaning, min_u64(strcspn(meaning, BLANKS), sizeof(name) - 1));
    return command_find(name);
}

// The text, up to any `|`, is a stage that one of the tables has written.
static struct error *add_stage(const char *text, size_t length, const char *more_arguments,
                               struct arena *arena, stages *result)
{
    size_t name_length = strcspn(text, BLANKS);
    const char *arguments = ALLOCATED(arena_format(arena, "%.*s%s", (int)(length - name_length),
                                                   text + name_length, more_arguments));
    return vector_push(result, ((struct stage){meaning_command(text), arguments, NULL}));
}

static struct error *add_stages(struct translation *translation, stages *result)
{
    struct arena *arena = translation->arena;
    const char *meaning = translation->meaning;
    text_append(&translation->arguments, text_string(&translation->added));
    TRY(text_check(&translation->arguments));
    TRY(add_stage(meaning, strcspn(meaning, "|"), text_string(&translation->arguments), arena,
                  result));
    vector_last(result)->caveat = translation->caveat;
    vector_each (filter, &translation->filters)
        TRY(add_stage(*filter, strlen(*filter), "", arena, result));
    while ((meaning = strchr(meaning, '|'))) {
        meaning += strlen("| ");
        TRY(add_stage(meaning, strcspn(meaning, "|"), "", arena, result));
    }
    return NULL;
}

static struct error *translate(struct translation *translation, stages *result)
{
    const struct habit *habit = translation->habit;
    if (habit->instead)
        return error_create(ERROR_USAGE, "%s is not available here; %s", translation->name,
                            habit->instead);
    if (habit->reply) {
        translation->meaning = "echo";
        text_format(&translation->arguments, " '%s'", habit->reply);
        return add_stages(translation, result);
    }
    TRY(split_words(translation->rest, NULL, translation->arena, &translation->operands));
    if (!habit->is_verbatim)
        TRY(habit_apply_options(translation));
    if (habit->translate) {
        TRY(habit->translate(translation));
    } else if (habit->is_verbatim) {
        text_format(&translation->arguments, " %s", translation->rest);
    } else {
        vector_each (word, &translation->operands)
            text_format(&translation->arguments, " %s", word->raw);
    }
    if (translation->other_stage)
        return NULL;
    return add_stages(translation, result);
}

// `typed` becomes NULL once the stage has been added, and is otherwise what a prefix left of it.
static struct error *translate_once(struct session *session, const char **typed,
                                    struct arena *arena, stages *result)
{
    const char *whole = TAKE(*typed);
    const char *stage = whole + (whole[0] == '!');
    size_t length = strcspn(stage, BLANKS);
    const char *name = ALLOCATED(arena_substring(arena, stage, length));
    const struct command *command = session_find_command(session, name);
    CLEANUP(translation_deinit)
    struct translation translation = {.session = session, .arena = arena};
    if (command == command_find(name))
        translation.habit = habit_find(stage, &translation.name);
    if (!translation.habit && !command)
        return command_not_found(ALLOCATED(arena_substring(arena, whole, strcspn(whole, BLANKS))));
    if (!translation.habit)
        return vector_push(result, ((struct stage){command, stage + length, NULL}));

    translation.rest = stage + strlen(translation.name);
    translation.rest += strspn(translation.rest, " \t");
    translation.meaning = translation.habit->meaning;
    translation.caveat = translation.habit->caveat;
    TRY(translate(&translation, result));
    *typed = translation.other_stage;
    return NULL;
}

struct error *dialect_translate(struct session *session, const char *typed, struct arena *arena,
                                stages *result)
{
    enum {
        MOST_PREFIXES = 3
    };
    for (int prefixes = 0; typed; prefixes++) {
        if (prefixes > MOST_PREFIXES)
            return error_create(ERROR_USAGE, "a command may have at most %d prefixes such as `sos`",
                                MOST_PREFIXES);
        TRY(translate_once(session, &typed, arena, result));
    }
    return NULL;
}
