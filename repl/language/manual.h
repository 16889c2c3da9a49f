// Help, docs/commands.md and the manual page are all written here, from the tables of commands and
// options.
#pragma once

#include "repl/dialects/habit.h"
#include "repl/language/command.h"

// These two write the text of `help`, and that of `help COMMAND`.
void manual_append_index(struct text *text);
void manual_append_help(const struct command *command, struct text *text);

// This writes the text of --help.
void manual_append_usage(struct text *text);

// These two write the text of --manual, which the Makefile uses.
void manual_append_markdown(struct text *text);
void manual_append_man_page(struct text *text);

// This says what another tool's command means here, and what becomes of each of its options.
void manual_append_habit(const struct habit *habit, const char *name, struct text *text);
