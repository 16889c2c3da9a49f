// Help, docs/commands.md and the manual page, all written from the tables of commands and options.
#pragma once

#include "repl/language/command.h"

// For `help`, and for `help COMMAND`.
void manual_append_index(struct text *text);
void manual_append_help(const struct command *command, struct text *text);

// For --help.
void manual_append_usage(struct text *text);

// For --manual, which the Makefile uses.
void manual_append_markdown(struct text *text);
void manual_append_man_page(struct text *text);
