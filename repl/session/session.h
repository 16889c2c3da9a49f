// What lasts from one command to the next: the open target, variables, and how things have gone.
#pragma once

#include <sys/resource.h>

#include "core/base/partial.h"
#include "core/profile/sampler.h"
#include "repl/session/breakpoints.h"
#include "repl/session/readers.h"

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
    uint64_t parked_thread;  // Unless it is 0, a virtual thread of this id is selected instead.
    struct cell frame;       // the selected one's position; see selection.h
    bool has_warned_of_version;
    bool has_warned_of_modules;
    bool has_warned_of_debug_file;

    // Of a live process; see live.h.
    const char *process_name; // by which it was attached to; NULL if by its id
    bool holds_process;
    bool is_starting;
    bool unsafe_breakpoints;
    struct rlimit descriptor_limit; // coredig raises its own, and gives a new program this one.
    atomic_bool suspend_requested;
    struct breakpoints breakpoints;
    struct sampler *sampler;  // NULL unless one works in the background
    struct sampling sampling; // the latest that was shown

    struct output output;
    struct readers readers;
    struct partial latest_partial;
    bool any_partial;
    bool colour_messages;
    bool reads_input;
    bool at_prompt;
    atomic_bool is_editing; // readline has the terminal
    atomic_bool quitting;
    unsigned nesting;           // of command files and blocks
    const char *failed_command; // the one whose error is on its way to being reported

    // Of Lua; see lua/interpreter.h and row_stream.h.
    struct interpreter *interpreter;
    VECTOR(const struct command *) commands; // that scripts have defined
    struct row_stream *streams;
    uint64_t streams_opened;
    unsigned target_users;   // stages of pipelines that need the target to stay open
    unsigned target_readers; // those that need it to stay as it is
    uint64_t moments_passed; // in earlier targets
    struct text traceback;   // of the error that is on its way
    int chosen_status;       // 0 unless a script asked to exit with another

    struct map variables;
    struct arena arena;
};

// Lets go of any process, and then waits until the output has been read. It gives the exit status,
// which is the one so far unless that was well and the output could not be delivered.
enum exit_status session_end(struct session *session, enum exit_status status);

// The two paths may come in either order; the second may be NULL.
struct error *session_open_core(struct session *session, const char *first, const char *second)
    MUST_CHECK;

// Takes the program, which may be NULL, and closes the one before it.
void session_replace_program(struct session *session, struct program *program);

// Changes whenever the target does.
static inline uint64_t session_moment(const struct session *session)
{
    return session->moments_passed + (session->program ? session->program->moment : 0);
}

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

// Warns once if the runtime is read although its version is unknown. A process may pass the checks
// for that only when it has been paused.
void session_warn_of_version(struct session *session);

// It warns once for each target, after names have been read from such a module.
void session_warn_of_unproven_modules(struct session *session);
