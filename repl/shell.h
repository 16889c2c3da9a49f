// A shell command that reads coredig's output. A word that begins with one of the session's $NAMEs
// reaches it as an argument, so the shell never parses the value.
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "core/base/map.h"

struct shell {
    FILE *input;
    pid_t pid;
};

struct error *shell_start(struct shell *shell, const char *command, const struct map *variables)
    MUST_CHECK;

// Closes its input and waits. Only a command that could not be run is a failure: grep finding
// nothing is not.
struct error *shell_finish(struct shell *shell) MUST_CHECK;
