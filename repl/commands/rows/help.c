// The command `help` lists the commands and the shipped inspections, or explains one.

#include "repl/commands/commands.h"
#include "repl/language/dialect.h"
#include "repl/language/manual.h"
#include "repl/session/embedded.h"

#define HELP_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) SECRET(text, CELL_TEXT, 0)
DEFINE_ROW(help_row, HELP_COLUMNS);

static struct error *emit_lines(struct call *call, const struct text *text)
{
    TRY(text_check(text));
    for (const char *line = text_string(text); *line;) {
        size_t length = strcspn(line, "\n");
        TRY(emit(call, help_row,
                 .text = cell_text(ALLOCATED(arena_substring(&call->arena, line, length)))));
        line += length + (line[length] == '\n');
    }
    return NULL;
}

static void append_index(const struct session *session, struct text *text)
{
    manual_append_index(text);
    text_append(
        text, "\nShipped inspections, for -x and `source`; `help NAME` gives one's text to copy\n");
    for (const struct embedded_source *source = embedded_sources; source->name; source++) {
        if (source->summary)
            text_format(text, "    %-23.*s%s\n", (int)strcspn(source->name, "."), source->name,
                        source->summary);
    }
    text_append(text, session->scripts.commands.count ? "\nDefined by scripts\n" : "");
    vector_each (command, &session->scripts.commands) {
        if (session_find_command(session, (*command)->name) == *command)
            text_format(text, "  %-12s %s\n", (*command)->name, (*command)->summary);
    }
}

static struct error *run_help(struct call *call)
{
    AUTO_TEXT struct text text = {0};
    const char *name = call_word(call, 0);
    const struct command *command = name ? session_find_command(call->session, name) : NULL;
    const struct embedded_source *inspection = name && !command ? embedded_inspection(name) : NULL;
    if (inspection) {
        text_append_bytes(&text, inspection->start, embedded_bytes(inspection).size);
        return emit_lines(call, &text);
    }
    if (!name) {
        append_index(call->session, &text);
        return emit_lines(call, &text);
    }
    const char *known;
    const struct habit *habit =
        command == command_find(name) ? habit_find(name + (name[0] == '!'), &known) : NULL;
    if (!command && !habit)
        return command_not_found(name);
    if (!command)
        command = meaning_command(habit->meaning);
    if (command)
        manual_append_help(command, &text);
    if (habit) {
        text_append(&text, command ? "\n" : "");
        manual_append_habit(habit, known, &text);
    }
    return emit_lines(call, &text);
}

const struct command command_help = {
    .name = "help",
    .operands = "[COMMAND]",
    .operand = OPERAND_COMMAND,
    .most_words = 1,
    .summary = "List the commands, or explain one with an example",
    .example = "help histogram",
    .table = {COLUMNS(HELP_COLUMNS), .style = STYLE_BARE},
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_help,
};
