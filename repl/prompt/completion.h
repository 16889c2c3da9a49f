// Completion finds what may follow in a line: commands, options, columns, symbols and the names of
// types.
#pragma once

#include "repl/session/session.h"
#include "repl/syntax/words.h"

// These characters end a word. ":", "!", "." and "<" do not, since they occur inside names.
#define COMPLETION_BREAKS " \t\n|;(){}*&=\"'"

struct completion {
    struct session *session;
    const char *word; // The word is as much as has been typed of what is to be completed.
    struct arena *arena;

    strings matches; // The caller deinitialises the matches.
    bool wants_file;
    const char *prefix; // Each match starts with the prefix, such as "App!".
};

// `before` is the line up to the word.
struct error *completion_find(struct completion *completion, const char *before) MUST_CHECK;
