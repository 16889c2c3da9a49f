// The command line is checked as a whole before anything is opened. Its texts point into argv.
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
    char **launched; // The list has the program and its arguments, and ends with NULL.
    runtime_list runtimes;
    strings at_exit;
    strings debug_dirs;
    enum colour_choice colour;
    bool stay;
    bool batch_only;
    // If this is "help", "version", "markdown" or "man", coredig shows that instead of starting.
    const char *document;
};

// The options that concern the session are set directly in the session.
struct error *options_init(struct options *options, struct session *session, int count,
                           char **arguments) MUST_CHECK;
void options_deinit(struct options *options);
