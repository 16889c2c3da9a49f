#include "repl/language/command.h"

#include <strings.h>

#include "repl/dialects/habit.h"
#include "repl/syntax/suggestion.h"

const struct command *command_find(const char *name)
{
    each_command (command) {
        if (strcasecmp((*command)->name, name) == 0)
            return *command;
    }
    return NULL;
}

const struct command *session_find_command(const struct session *session, const char *name)
{
    for (size_t i = session->scripts.commands.count; i-- > 0;) {
        if (string_equal_ignoring_case(session->scripts.commands.items[i]->name, name))
            return session->scripts.commands.items[i];
    }
    return command_find(name);
}

struct error *command_not_found(const char *name)
{
    struct suggestion suggestion = {.typed = name + (name[0] == '!')};
    each_command (command)
        suggestion_consider(&suggestion, (*command)->name);
    each_habit (habit) {
        each_name (known, habit->names) {
            if (!habit->instead)
                suggestion_consider(&suggestion, *known);
        }
    }
    if (suggestion.best)
        return error_create(ERROR_USAGE, "no command is called %s; did you mean `%s`?", name,
                            suggestion.best);
    return error_create(ERROR_USAGE, "no command is called %s; `help` lists them", name);
}

void command_append_usage(const struct command *command, struct text *text)
{
    text_append(text, command->name);
    // Options must come before an expression, which takes the rest of the line.
    bool options_first = command->operand == OPERAND_EXPRESSION;
    if (command->operands && !options_first)
        text_format(text, " %s", command->operands);
    array_each (option, command->options) {
        if (option->name)
            text_format(text, " [--%s%s%s]", option->name, option->argument ? " " : "",
                        option->argument ? option->argument : "");
    }
    if (command->operands && options_first)
        text_format(text, " %s", command->operands);
}
