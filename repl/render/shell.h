// A shell runs a command that reads coredig's output. A word that begins with one of the session's
// $NAMEs reaches it as an argument, so the shell never parses the value. A zeroed shell is not
// running.
#pragma once

#include <sys/types.h>

#include "core/base/map.h"
#include "repl/render/channel.h"

struct shell {
    struct channel input;
    pid_t pid;
};

// The caller ends the shell with readers_await_shell().
struct error *shell_start(struct shell *shell, const char *command, const struct map *variables,
                          const struct spool_owner *owner) MUST_CHECK;
