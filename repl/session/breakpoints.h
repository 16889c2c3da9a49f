// The user's breakpoints. They are armed only while `continue` runs.
#pragma once

#include "core/arch/debug_registers.h"

enum {
    MOST_LOGGED = 16
};

// Its texts are in the session's arena.
struct breakpoint {
    unsigned id;
    struct probe probe;
    const char *location;  // as it was typed
    const char *condition; // may be NULL
    const char *commands;  // may be NULL
    bool logs;
    const char *logged[MOST_LOGGED];
    size_t logged_count;
    uint64_t hits;
};

// A zeroed list is empty.
struct breakpoints {
    struct breakpoint items[BREAKPOINT_SLOTS];
    size_t count;
    unsigned last_id;
    uint64_t image; // tells the program that they are in from one that the process execs later

    bool in_commands; // of a breakpoint, where `continue` only sets `go_on`
    bool go_on;
};
