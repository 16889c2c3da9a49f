#include "repl/render/shell.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>

#include "repl/syntax/variables.h"
#include "repl/syntax/words.h"

enum {
    ARGUMENTS_BEFORE_VALUES = 4
};

static struct error *bind_variables(const char *command, const struct map *variables,
                                    struct text *script, strings *arguments)
{
    char quote = 0;
    for (const char *at = command; *at; at++) {
        size_t length = !quote && (at == command || isspace((unsigned char)at[-1]))
                            ? variable_reference_length(at)
                            : 0;
        const struct session_variable *variable =
            length ? map_get_prefix(variables, at + 1, length - 1) : NULL;
        if (variable) {
            TRY(vector_push(arguments, variable->text));
            text_format(script, "\"${%zu}\"", arguments->count - ARGUMENTS_BEFORE_VALUES);
            at += length - 1;
            continue;
        }
        if (*at == '\\' && quote != '\'' && at[1])
            text_append_char(script, *at++);
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        text_append_char(script, *at);
    }
    return text_check(script);
}

struct error *shell_start(struct shell *shell, const char *command, const struct map *variables,
                          const struct spool_owner *owner)
{
    static const char *const fixed[ARGUMENTS_BEFORE_VALUES] = {"sh", "-c", NULL, "coredig"};
    enum {
        SCRIPT_ARGUMENT = 2
    };
    AUTO_TEXT struct text script = {0};
    AUTO_VECTOR strings arguments = {0};
    array_each (argument, fixed)
        TRY(vector_push(&arguments, *argument));
    TRY(bind_variables(command, variables, &script, &arguments));
    TRY(vector_push(&arguments, NULL));
    arguments.items[SCRIPT_ARGUMENT] = text_string(&script);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_os(errno, "cannot make a pipe");
    AUTO_CLOSE int reading = ends[0];
    struct spool *spool;
    TRY(spool_create(ends[1], owner, &spool));
    TRY(channel_init(&shell->input, spool));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, reading, STDIN_FILENO);
    int failure = posix_spawn(&shell->pid, "/bin/sh", &actions, NULL,
                              (char *const *)arguments.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return NULL;
    channel_deinit(&shell->input);
    shell->pid = 0;
    return error_os(failure, "cannot start /bin/sh");
}
