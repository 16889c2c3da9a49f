// What may follow in a line: commands, options, columns, symbols and the names of types.
#pragma once

#include "repl/session/session.h"
#include "repl/syntax/words.h"

// Not ":", "!", "." or "<", which are inside names.
#define COMPLETION_BREAKS " \t\n|;(){}*&=\"'"

struct completion {
    struct session *session;
    const char *word; // the start of what is being typed
    struct arena *arena;

    strings matches; // the caller deinitialises them
    bool wants_file;
    const char *prefix; // of each match, such as "App!"
};

// `before` is the line up to the word.
struct error *completion_find(struct completion *completion, const char *before) MUST_CHECK;
