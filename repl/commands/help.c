// Help at the prompt.

#include "repl/commands/commands.h"
#include "repl/dialect.h"
#include "repl/manual.h"

static struct error *emit_lines(struct call *call, const struct text *text)
{
    TRY(text_check(text));
    for (const char *line = text_string(text); *line;) {
        size_t length = strcspn(line, "\n");
        TRY(emit(call, cell_text(ALLOCATED(arena_substring(&call->arena, line, length)))));
        line += length + (line[length] == '\n');
    }
    return NULL;
}

static struct error *run_help(struct call *call)
{
    AUTO_TEXT struct text text = {0};
    const char *name = call_word(call, 0);
    const struct command *command = name ? command_find(name) : NULL;
    if (name && !command)
        command = alias_command(name);
    if (name && !command)
        return command_not_found(name);
    if (command)
        manual_append_help(command, &text);
    else
        manual_append_index(&text);
    return emit_lines(call, &text);
}

const struct command command_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .operand = OPERAND_COMMAND,
    .most_words = 1,
    .summary = "List the commands, or explain one with an example",
    .example = "help histogram",
    .table = {COLUMNS({"text", CELL_TEXT, 0}), .style = STYLE_BARE},
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_help,
};
