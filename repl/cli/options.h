// The command line, checked as a whole before anything is opened. Its texts point into argv.
#pragma once

#include "repl/cli/plugins.h"
#include "repl/session/session.h"
#include "repl/syntax/words.h"

struct batch_item {
    const char *text;
    bool is_file;
};

enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER
};

struct options {
    VECTOR(struct batch_item) batch;
    strings files;
    const char *process;
    char **launched; // the program and its arguments, ending with NULL
    runtime_list runtimes;
    strings at_exit;
    strings debug_dirs;
    enum colour_choice colour;
    bool stay;
    bool batch_only;
    const char *document; // "help", "version", "markdown" or "man", to show instead of starting
};

// Sets what concerns the session directly in it.
struct error *options_init(struct options *options, struct session *session, int count,
                           char **arguments) MUST_CHECK;
void options_deinit(struct options *options);
