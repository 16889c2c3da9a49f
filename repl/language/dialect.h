// This file finds the commands that a stage means, whichever dialect it is in. The tables in
// repl/dialects/ say what each habit means.
#pragma once

#include "repl/dialects/habit.h"
#include "repl/language/command.h"

struct stage {
    const struct command *command;
    const char *arguments;
    const char *caveat; // Unless it is NULL, this warning is due once the stage has been accepted.
};

typedef VECTOR(struct stage) stages;

// This appends the stage that was typed, or the several that its habit stands for.
struct error *dialect_translate(struct session *session, const char *typed, struct arena *arena,
                                stages *result) MUST_CHECK;

// The result is the command that a meaning begins with. It is NULL if the meaning is.
const struct command *meaning_command(const char *meaning);
