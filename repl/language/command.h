// A command is an entry in a table: help, completion and the manuals all come from it. It yields
// typed rows and never prints.
#pragma once

#include "core/expr/expr.h"
#include "repl/render/table.h"
#include "repl/session/live.h"
#include "repl/syntax/words.h"

// What a word is, which decides how it is read and completed.
enum operand {
    OPERAND_NONE,
    OPERAND_WORD,
    OPERAND_EXPRESSION, // the rest of the stage, as it was typed
    OPERAND_ADDRESS,
    OPERAND_SYMBOL,
    OPERAND_TYPE,
    OPERAND_HEAP_TYPE,
    OPERAND_COLUMN,
    OPERAND_COMMAND,
    OPERAND_FILE,
};

struct command_option {
    const char *name;     // without its "--"
    const char *argument; // NULL for a flag
    const char *help;
    enum operand operand;
};

enum {
    MOST_OPTIONS = 10,
    ANY_NUMBER = 1000
};

struct call;

struct command {
    const char *name;
    const char *operands; // as usage shows them
    enum operand operand;
    unsigned least_words;
    unsigned most_words;
    struct command_option options[MOST_OPTIONS];
    const char *summary;
    const char *help; // may be NULL
    const char *example;
    struct table table; // its name is the command's; a filter sets its own in `start`
    bool works_without_target;
    bool runs_process;     // although it also works without a target
    bool changes_target;   // it opens another, or closes this one
    enum pause_need pause; // of a live process; a filter needs none

    // A command has `run`, to begin a pipeline; or `run_at`, for an address that is its first word
    // or comes in each row; or `take`, to filter rows. With both of the first two, `run` is for
    // when the first word is not an OPERAND_ADDRESS.
    struct error *(*run)(struct call *call);
    struct error *(*run_at)(struct call *call, uint64_t address);
    struct error *(*take)(struct call *call, const struct cell *row);

    // Any command may have these. `start` comes first, with the input's table known, and `release`
    // last, whatever happened.
    size_t state_size;
    struct error *(*start)(struct call *call);
    struct error *(*finish)(struct call *call);
    void (*release)(struct call *call);
};

// One use of a command, as a stage of a pipeline.
struct call {
    struct session *session;
    struct program *program;
    const struct command *command;
    words words;            // without the command's name and options
    const char *expression; // for OPERAND_EXPRESSION
    const char *option_values[MOST_OPTIONS];
    void *state;
    struct arena arena;

    const struct table *input;    // NULL in the first stage
    struct table table;           // may be changed until the first row
    struct selected_frame *frame; // see selection.h
    const struct thread *own_thread;
    struct partial partial;
    struct text note; // a closing line for people, shown if no stage follows

    struct pipeline *pipeline;
    struct call *previous;
    struct call *next;
    bool started;
    bool has_emitted;
    uint64_t rows; // that it has emitted
};

// Adds one at the end of the call's table, before its first row.
struct error *call_add_column(struct call *call, struct column column) MUST_CHECK;

// Passes a row on. ERROR_STOP means that no more are wanted, and is returned like any error.
struct error *emit_row(struct call *call, const struct cell *cells) MUST_CHECK;

// As in `emit(call, string_row, .size = cell_size(n))`, where DEFINE_ROW has defined that row.
// Cells that are left out are unknown.
#define emit(call, row, ...) emit_row(call, (const struct row){__VA_ARGS__}.cells)

// Where a dotted table goes, past any pipeline; NULL if it is not wanted, as in CSV.
struct output *call_secondary_output(const struct call *call);

// Whether its rows go straight to text output, and to no stage, script or variable.
bool call_is_read_by_people(const struct call *call);

// Whether the reader has fallen so far behind that a process should no longer be traced for it.
bool call_output_is_congested(const struct call *call);

// Where a group of commands is described.
struct command_group {
    const char *title;
    const struct command *const *commands; // ends with NULL
};

// The list ends with a NULL title. repl/commands/groups.c defines it.
extern const struct command_group command_groups[];

#define each_command(command)                                                                      \
    for (const struct command_group *group_ = command_groups; group_->title; group_++)             \
        for (const struct command *const *command = group_->commands; *command; command++)

// Ignores case. NULL if there is none.
const struct command *command_find(const char *name);

// One that a script has defined comes first, so that no later built-in command can take its place.
const struct command *session_find_command(const struct session *session, const char *name);

// The error for a name that is no command, with the nearest one.
struct error *command_not_found(const char *name) MUST_CHECK;

// As "stack [N] [--all]".
void command_append_usage(const struct command *command, struct text *text);
