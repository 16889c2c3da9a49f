// Help, docs/commands.md and the manual page, all written from the tables of commands and options.
#pragma once

#include "repl/command.h"

void manual_append_index(struct text *text);
void manual_append_help(const struct command *command, struct text *text);
void manual_append_usage(struct text *text);
void manual_append_markdown(struct text *text);
void manual_append_man_page(struct text *text);
