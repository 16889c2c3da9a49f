// What lasts from one command to the next: the open target, variables, and how things have gone.
#pragma once

#include "core/base/partial.h"
#include "core/program.h"
#include "repl/breakpoints.h"
#include "repl/render/output.h"

enum exit_status {
    EXIT_WELL = 0,
    EXIT_COMMAND_FAILED = 1,
    EXIT_CANNOT_START = 2,
    EXIT_PARTIAL = 3,
    EXIT_ASSERTION_FALSE = 4,
    EXIT_INTERRUPTED = 130,
};

struct session_variable {
    const char *text; // as it was written
    struct cell cell;
};

struct session {
    struct program_options options;
    struct progress progress;
    struct program *program; // NULL until a target is open
    uint64_t thread;         // the selected one's id

    // Of a live process; see live.h.
    bool holds_process;
    bool unsafe_breakpoints;
    struct breakpoints breakpoints;
    atomic_bool suspend_requested;

    bool reads_input;
    atomic_bool is_editing; // readline has the terminal
    struct output output;
    bool colour_messages;
    bool at_prompt;
    bool any_partial;
    atomic_bool quitting;
    unsigned nesting;           // of command files and blocks
    const char *failed_command; // the one whose error is on its way to being reported

    struct map variables;
    struct arena arena;
};

void session_deinit(struct session *session);

// The two paths may come in either order; the second may be NULL.
struct error *session_open_core(struct session *session, const char *first, const char *second)
    MUST_CHECK;

// Takes the program, which may be NULL, and closes the one before it.
void session_replace_program(struct session *session, struct program *program);

// NULL if there is none.
const struct thread *session_thread(const struct session *session);

struct error *session_set(struct session *session, const char *name, struct cell cell) MUST_CHECK;

// From "NAME=VALUE"; the value is a number if it reads as one.
struct error *session_define(struct session *session, const char *definition) MUST_CHECK;

// These write to standard error, and add a row to JSON output. Reporting consumes the error.
void session_warn(struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);
void session_report_partial(struct session *session, const char *command,
                            const struct partial *partial);
enum exit_status session_report_error(struct session *session, struct error *error);
