// This file translates what users of WinDbg, SOS and gdb type into coredig's own commands. It is
// the only place that knows those tools' names and arguments.
#pragma once

#include "repl/language/command.h"

struct translation;

struct alias {
    const char *name;
    const char *meaning; // The meaning is the command, with any options that the alias implies.

    // This function appends the arguments. It is NULL if they are the same in both dialects.
    struct error *(*translate)(struct translation *translation);
};

extern const struct alias aliases[]; // The list ends with a NULL name.

// The result is NULL if the alias is unknown.
const struct command *alias_command(const char *name);

// This finds a stage's command and the text of its arguments, whichever dialect it is in.
struct error *dialect_translate(struct session *session, const char *stage, struct arena *arena,
                                const struct command **command, const char **arguments) MUST_CHECK;
