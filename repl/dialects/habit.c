#include "repl/dialects/habit.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

const struct habit *const dialects[] = {sos_habits, windbg_habits, gdb_habits, jcmd_habits, NULL};

// A name that ends in a sign, such as `?`, needs no space after it.
static bool begins_with_name(const char *stage, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(stage, name, length) != 0)
        return false;
    char next = stage[length];
    return !isalnum((unsigned char)name[length - 1]) || !next || isspace((unsigned char)next) ||
           next == '/';
}

const struct habit *habit_find(const char *stage, const char **name)
{
    const struct habit *found = NULL;
    *name = "";
    each_habit (habit) {
        each_name (known, habit->names) {
            if (strlen(*known) > strlen(*name) && begins_with_name(stage, *known)) {
                found = habit;
                *name = *known;
            }
        }
    }
    return found;
}

bool names_include(const char *const *names, const char *word)
{
    each_name (name, names) {
        if (string_equal_ignoring_case(*name, word))
            return true;
    }
    return false;
}

struct error *translation_refuse(const struct translation *translation, const char *word,
                                 const char *instead)
{
    const char *name = translation->name;
    if (instead)
        return error_create(ERROR_USAGE, "%s does not take `%s` here; %s", name, word, instead);
    return error_create(
        ERROR_USAGE, "%s does not take `%s` here; `help %s` lists what it takes", name, word,
        strchr(name, ' ') ? ALLOCATED(arena_format(translation->arena, "'%s'", name)) : name);
}

struct error *translate_prefix(struct translation *translation)
{
    translation->other_stage = translation->rest[0] ? translation->rest : "help";
    return NULL;
}

// WinDbg's "ADDRESS L20" has a hex count.
struct error *translate_range(struct translation *translation)
{
    const words *all = &translation->operands;
    struct text *arguments = &translation->arguments;
    const char *last = all->count > 0 ? vector_last(all)->raw : "";
    // By itself or after an operator the last word belongs to the address, even if it is `leaf`.
    const char *before = all->count > 1 ? all->items[all->count - 2].raw : "+";
    bool follows_address = !strchr("+-*/%&^<>", before[strlen(before) - 1]);
    bool has_count = follows_address && tolower((unsigned char)last[0]) == 'l' &&
                     isxdigit((unsigned char)last[1]) &&
                     !last[1 + strspn(last + 1, "0123456789abcdefABCDEFxn")];
    // A plain number is a count too, as in coredig's own commands.
    bool has_plain_count = follows_address && isdigit((unsigned char)last[0]);
    size_t address_words = all->count - (has_count || has_plain_count);
    text_append(arguments, address_words > 1 ? " (" : " ");
    for (size_t i = 0; i < address_words; i++)
        text_format(arguments, "%s%s", i > 0 ? " " : "", all->items[i].raw);
    text_append(arguments, address_words > 1 ? ")" : "");
    if (has_count)
        text_format(arguments, " %s%s", strpbrk(last, "xn") ? "" : "0x", last + 1);
    else if (has_plain_count)
        text_format(arguments, " %s", last);
    return NULL;
}

// coredig's commands try a number as an id first, and ids in a container are as small as positions.
void append_thread_at(const struct translation *translation, const char *position,
                      struct text *text)
{
    const struct program *program = translation->session->program;
    char *end;
    unsigned long index = strtoul(position, &end, 10);
    if (program && end > position && !*end && index < program->target->threads.count)
        text_format(text, " %" PRIu64, (uint64_t)program->target->threads.items[index].id);
    else
        text_format(text, " %s", position);
}
