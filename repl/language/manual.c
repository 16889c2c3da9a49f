#include "repl/language/manual.h"

#include "repl/language/dialect.h"
#include "repl/language/usage.h"

#define TAGLINE "inspect core dumps and managed heaps"

enum {
    HELP_WIDTH = 80,
    DOCUMENT_WIDTH = 100,
    OPTION_COLUMN = 24
};

static const struct {
    int status;
    const char *meaning;
} exit_statuses[] = {
    {EXIT_WELL, "all well"},
    {EXIT_COMMAND_FAILED, "a command failed"},
    {EXIT_CANNOT_START, "bad usage, or the target could not be opened"},
    {EXIT_PARTIAL, "finished, but a result was partial"},
    {EXIT_ASSERTION_FALSE, "an assert was false"},
    {EXIT_INTERRUPTED, "interrupted"},
};

// The paragraph goes on from the text's last line, and ends with a newline.
static void append_wrapped(struct text *text, const char *paragraph, size_t indent, size_t width)
{
    const char *newline = strrchr(text_string(text), '\n');
    size_t column = strlen(newline ? newline + 1 : text_string(text));
    for (bool first = true; *paragraph; first = false) {
        size_t length = strcspn(paragraph, " ");
        if (!first && column + 1 + length > width) {
            text_format(text, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!first) {
            text_append_char(text, ' ');
            column++;
        }
        text_append_bytes(text, paragraph, length);
        column += length;
        paragraph += length + strspn(paragraph + length, " ");
    }
    text_append_char(text, '\n');
}

static void append_aliases(const struct command *command, const char *quote, struct text *text)
{
    each_habit (habit) {
        each_name (name, habit->names) {
            if (meaning_command(habit->meaning) == command && !command_find(*name))
                text_format(text, "%s%s%s%s", text->length ? ", " : "", quote, *name, quote);
        }
    }
}

static void append_columns(const struct command *command, const char *quote, struct text *text)
{
    for (size_t i = 0; i < command->table.column_count; i++) {
        const struct column *column = &command->table.columns[i];
        if (!(column->flags & COLUMN_FOR_PEOPLE))
            text_format(text, "%s%s%s%s", text->length ? ", " : "", quote, column->name, quote);
    }
}

static void append_secret_columns(const struct command *command, const char *quote,
                                  struct text *text)
{
    for (size_t i = 0; i < command->table.column_count; i++) {
        const struct column *column = &command->table.columns[i];
        if (!(column->flags & (COLUMN_FOR_PEOPLE | COLUMN_PUBLIC)))
            text_format(text, "%s%s%s%s", text->length ? ", " : "", quote, column->name, quote);
    }
}

static void append_list(struct text *text, const char *label, const struct command *command,
                        const char *quote,
                        void (*append)(const struct command *, const char *, struct text *),
                        size_t width)
{
    AUTO_TEXT struct text list = {0};
    append(command, quote, &list);
    if (list.length == 0)
        return;
    text_append(text, label);
    append_wrapped(text, list.data, quote[0] ? 0 : strlen(label), width);
}

static void append_option_form(const struct command_option *option, struct text *form)
{
    text_truncate(form, 0);
    text_format(form, "--%s%s%s", option->name, option->argument ? " " : "",
                option->argument ? option->argument : "");
}

void manual_append_index(struct text *text)
{
    enum {
        NAME_COLUMN = 15
    };
    for (const struct command_group *group = command_groups; group->title; group++) {
        text_format(text, "%s\n", group->title);
        for (const struct command *const *command = group->commands; *command; command++) {
            text_format(text, "  %-*s", NAME_COLUMN - 2, (*command)->name);
            append_wrapped(text, (*command)->summary, NAME_COLUMN, DOCUMENT_WIDTH);
        }
    }
    text_append(text,
                "\n`help COMMAND` has options and an example. WinDbg, SOS, gdb and jcmd names "
                "work too: k, dumpheap, bt, Thread.print.\n");
}

void manual_append_help(const struct command *command, struct text *text)
{
    AUTO_TEXT struct text part = {0};
    command_append_usage(command, &part);
    append_wrapped(text, text_string(&part), strlen(command->name) + 1, HELP_WIDTH);
    text_format(text, "\n%s.\n", command->summary);
    if (command->help)
        append_wrapped(text, command->help, 0, HELP_WIDTH);
    text_append_char(text, '\n');
    array_each (option, command->options) {
        if (!option->name)
            continue;
        append_option_form(option, &part);
        text_format(text, "  %-*s", OPTION_COLUMN - 2, text_string(&part));
        append_wrapped(text, option->help, OPTION_COLUMN, HELP_WIDTH);
    }
    text_append(text, command->options[0].name ? "\n" : "");
    append_list(text, "Columns: ", command, "", append_columns, HELP_WIDTH);
    append_list(text, "Also:    ", command, "", append_aliases, HELP_WIDTH);
    text_format(text, "Example: %s\n", command->example);
}

// A table's pattern has braces where the option's value goes.
static void append_pattern(const char *before, const char *pattern, struct text *text)
{
    text_append(text, before);
    for (const char *brace; (brace = strchr(pattern, '{')); pattern = strchr(brace, '}') + 1)
        text_format(text, "%.*sX", (int)(brace - pattern), pattern);
    text_append(text, pattern);
}

static void append_habit_option(const struct habit_option *option, struct text *text)
{
    AUTO_TEXT struct text form = {0};
    AUTO_TEXT struct text effect = {0};
    each_name (name, option->names)
        text_format(&form, "%s%s", form.length ? ", " : "", (*name)[0] ? *name : "X");
    if (option->values)
        text_format(&form, " %s", option->values[0][0] ? option->values[0] : "X");
    if (option->with)
        text_format(&form, " %s", option->with);
    if (option->instead)
        text_format(&effect, "is refused; %s", option->instead);
    if (option->meaning)
        text_append(&effect, option->meaning);
    if (option->adds)
        append_pattern(effect.length ? " " : "", option->adds, &effect);
    if (option->filter)
        append_pattern(effect.length ? " | " : "| ", option->filter, &effect);
    text_format(text, "  %-*s ", OPTION_COLUMN - 3, text_string(&form));
    append_wrapped(text, option->is_always_so ? "is always so" : text_string(&effect),
                   OPTION_COLUMN, HELP_WIDTH);
}

void manual_append_habit(const struct habit *habit, const char *name, struct text *text)
{
    AUTO_TEXT struct text line = {0};
    if (habit->instead)
        text_format(&line, "%s is not available here; %s.", name, habit->instead);
    else if (habit->reply)
        text_append(&line, habit->reply);
    else if (!habit->meaning)
        text_format(&line, "%s may stand before any command, and changes nothing.", name);
    else if (string_equal(name, habit->meaning))
        text_append(&line, "In other tools it has these options:");
    else
        text_format(&line, "%s means `%s`.", name, habit->meaning);
    append_wrapped(text, text_string(&line), 0, HELP_WIDTH);
    each_habit_option (option, habit)
        append_habit_option(option, text);
}

void manual_append_usage(struct text *text)
{
    for (const char *const *form = usage_forms; *form; form++)
        text_format(text, "%s coredig %s\n", form == usage_forms ? "Usage:" : "      ", *form);
    text_append(text, "\n");
    for (const struct flag *flag = flags; flag->form; flag++) {
        text_format(text, "  %-*s", OPTION_COLUMN - 2, flag->form);
        append_wrapped(text, flag->help, OPTION_COLUMN, HELP_WIDTH);
    }
    text_append(text, "\nExit status:\n");
    array_each (known, exit_statuses)
        text_format(text, "  %-5d%s\n", known->status, known->meaning);
    text_append(text, "\n`coredig -e help` lists the commands.\n");
}

static void append_markdown_command(const struct command *command, struct text *text)
{
    AUTO_TEXT struct text part = {0};
    command_append_usage(command, &part);
    text_format(text, "\n### %s\n\n`%s`\n\n", command->name, text_string(&part));
    text_truncate(&part, 0);
    text_format(&part, "%s. %s", command->summary, command->help ? command->help : "");
    append_wrapped(text, text_string(&part), 0, DOCUMENT_WIDTH);
    text_append(text, command->options[0].name ? "\n" : "");
    array_each (option, command->options) {
        if (!option->name)
            continue;
        append_option_form(option, &part);
        text_format(text, "- `%s`: %s\n", text_string(&part), option->help);
    }
    append_list(text, "\nColumns: ", command, "`", append_columns, DOCUMENT_WIDTH);
    append_list(text, "\nMay hold secrets: ", command, "`", append_secret_columns, DOCUMENT_WIDTH);
    append_list(text, "\nAlso: ", command, "`", append_aliases, DOCUMENT_WIDTH);
    text_format(text, "\n```\n%s\n```\n", command->example);
}

void manual_append_markdown(struct text *text)
{
    text_append(
        text,
        "<!-- Written by `make docs` from the command table; edit repl/commands/ instead. -->\n\n"
        "# Commands\n\n[The command language](language.md) covers words, pipelines, expressions "
        "and output formats.\n\n"
        "## Command line\n\n```\n");
    manual_append_usage(text);
    text_append(text, "```\n");
    for (const struct command_group *group = command_groups; group->title; group++) {
        text_format(text, "\n## %s\n", group->title);
        for (const struct command *const *command = group->commands; *command; command++)
            append_markdown_command(*command, text);
    }
}

static void append_roff_line(struct text *text, const char *request, const char *line)
{
    text_format(text, "%s\\&", request);
    for (; *line; line++) {
        const char *escape = *line == '\\'   ? "\\e"
                             : *line == '-'  ? "\\-"
                             : *line == '\'' ? "\\(aq"
                             : *line == '"'  ? "\\(dq"
                                             : NULL;
        if (escape)
            text_append(text, escape);
        else
            text_append_char(text, *line);
    }
    text_append_char(text, '\n');
}

static void append_man_command(const struct command *command, struct text *text)
{
    AUTO_TEXT struct text part = {0};
    command_append_usage(command, &part);
    append_roff_line(text, ".TP\n.B ", text_string(&part));
    text_truncate(&part, 0);
    text_format(&part, "%s. %s", command->summary, command->help ? command->help : "");
    append_roff_line(text, "", text_string(&part));
    array_each (option, command->options) {
        if (!option->name)
            continue;
        append_option_form(option, &part);
        text_format(&part, ": %s", option->help);
        append_roff_line(text, ".br\n", text_string(&part));
    }
    text_truncate(&part, 0);
    append_aliases(command, "", &part);
    if (part.length)
        append_roff_line(text, ".br\nAlso: ", part.data);
    append_roff_line(text, ".br\nExample: ", command->example);
}

void manual_append_man_page(struct text *text)
{
    text_append(text, ".TH COREDIG 1 \"\" \"coredig " COREDIG_VERSION
                      "\"\n.nh\n.ad l\n.SH NAME\ncoredig \\- " TAGLINE "\n.SH SYNOPSIS\n");
    for (const char *const *form = usage_forms; *form; form++)
        append_roff_line(text, ".br\n.B coredig\n", *form);
    text_append(
        text,
        ".SH DESCRIPTION\nWith \\-e or \\-x, coredig runs the commands in order and stops at the "
        "first failure.\n"
        "Otherwise it reads them from standard input, with a prompt on a terminal.\n.SH OPTIONS\n");
    for (const struct flag *flag = flags; flag->form; flag++) {
        append_roff_line(text, ".TP\n.B ", flag->form);
        append_roff_line(text, "", flag->help);
    }
    text_append(text, ".SH COMMANDS\n");
    for (const struct command_group *group = command_groups; group->title; group++) {
        text_format(text, ".SS %s\n", group->title);
        for (const struct command *const *command = group->commands; *command; command++)
            append_man_command(*command, text);
    }
    text_append(text, ".SH EXIT STATUS\n");
    array_each (known, exit_statuses)
        text_format(text, ".TP\n.B %d\n%s\n", known->status, known->meaning);
    text_append(text,
                ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nturns colour off\n.TP\n.B PAGER\nshows long "
                "output at the prompt; "
                "empty for none\n.TP\n.B XDG_STATE_HOME\nholds coredig/history (~/.local/state)\n");
}
