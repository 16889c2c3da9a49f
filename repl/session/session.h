// A session holds what lasts from one command to the next: the open target, variables, and how
// things have gone.
#pragma once

#include "core/base/partial.h"
#include "core/program/program.h"
#include "repl/session/control.h"
#include "repl/session/readers.h"
#include "repl/session/script_host.h"
#include "repl/syntax/variables.h"

enum exit_status {
    EXIT_WELL = 0,
    EXIT_COMMAND_FAILED = 1,
    EXIT_CANNOT_START = 2,
    EXIT_PARTIAL = 3,
    EXIT_ASSERTION_FALSE = 4,
    EXIT_INTERRUPTED = 130,
};

// Commands about a thread or a frame mean these; see repl/language/selection.h.
struct focus {
    uint64_t thread;
    uint64_t parked_thread; // Unless it is 0, the virtual thread of this id is meant instead.
    struct cell frame;      // This is a position in the stack, or unknown until one is chosen.
};

// Each of these warnings is given once for a target.
struct warnings_given {
    bool of_version;
    bool of_modules;
    bool of_debug_file;
};

struct session {
    struct program_options options;
    struct progress progress;

    struct program *program; // The program is NULL until a target is open.
    uint64_t moments_passed; // This counts the moments of earlier targets.
    unsigned target_users;   // This many stages of pipelines need the target to stay open.
    unsigned target_readers; // This many need it to stay as it is.
    struct focus focus;
    struct warnings_given has_warned;
    struct process_control control;
    struct script_host scripts;

    struct output output;
    struct readers readers;
    bool colour_messages;
    struct partial latest_partial;
    bool any_partial;
    const char *failed_command; // This command's error is on its way to being reported.

    bool reads_input;
    bool at_prompt;
    atomic_bool is_editing; // Readline has the terminal.
    atomic_bool quitting;
    unsigned nesting; // This counts the command files and blocks that are running.

    struct map variables;
    struct arena arena;
};

// This lets go of any process, and then waits until the output has been read. It gives the exit
// status, which is the one so far unless that was EXIT_WELL or EXIT_PARTIAL and the output could
// not be delivered.
enum exit_status session_end(struct session *session, enum exit_status status);

// The two paths may come in either order; the second may be NULL.
struct error *session_open_core(struct session *session, const char *first, const char *second)
    MUST_CHECK;

// This takes the program, which may be NULL, and closes the one before it.
void session_replace_program(struct session *session, struct program *program);

// The moment is a number that changes whenever the target does.
static inline uint64_t session_moment(const struct session *session)
{
    return session->moments_passed + (session->program ? session->program->moment : 0);
}

// The result is the selected thread, or else the first. It is NULL if there is no thread.
const struct thread *session_thread(const struct session *session);

struct error *session_set(struct session *session, const char *name, struct cell cell) MUST_CHECK;

// This sets a variable from "NAME=VALUE"; the value is a number if it reads as one.
struct error *session_define(struct session *session, const char *definition) MUST_CHECK;

// These three write to standard error, and the last two also add a row to JSON output. Reporting an
// error consumes it.
void session_warn(struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);
void session_report_partial(struct session *session, const char *command,
                            const struct partial *partial);
enum exit_status session_report_error(struct session *session, struct error *error);

// This warns once if the runtime is read although its version is unknown. A process may pass the
// checks for that only when it has been paused.
void session_warn_of_version(struct session *session);

// This warns once for each target, after names have been read from a module that the dump cannot
// tell from a rebuild. It warns likewise of a debug file that was refused.
void session_warn_of_unproven_modules(struct session *session);
