// A command is an entry in a table: help, completion and the manuals all come from it. It yields
// typed rows and never prints.
#pragma once

#include "core/expr/expr.h"
#include "repl/render/table.h"
#include "repl/session/live.h"
#include "repl/syntax/words.h"

// An operand says what a word is, which decides how it is read and completed.
enum operand {
    OPERAND_NONE,
    OPERAND_WORD,
    OPERAND_EXPRESSION, // The operand is the rest of the stage, as it was typed.
    OPERAND_ADDRESS,
    OPERAND_SYMBOL,
    OPERAND_TYPE,
    OPERAND_HEAP_TYPE,
    OPERAND_COLUMN,
    OPERAND_COMMAND,
    OPERAND_FILE,
};

struct command_option {
    const char *name;     // The name is without its "--".
    const char *argument; // The argument is NULL for a flag.
    const char *help;
    enum operand operand;
};

enum {
    MOST_OPTIONS = 16,
    ANY_NUMBER = 1000
};

// A command that needs a target reads a core, a minidump or a process. These say what else it
// reads.
enum other_input {
    READS_HEAP_DUMP = 1, // The target is a file of objects that a runtime wrote, as an hprof is.
    READS_RECORDING = 2,
};

struct call;

// This is what a command does in place of its own hooks, when its target is a recording. The
// options are among the command's, and any other of those is refused there.
struct recorded_form {
    const char *shared_options[MOST_OPTIONS];
    const char *own_options[MOST_OPTIONS]; // These are refused on any other target.
    struct error *(*run)(struct call *call);
};

struct command {
    const char *name;
    const char *operands; // This text is what the usage shows for them.
    enum operand operand;
    unsigned least_words;
    unsigned most_words;
    struct command_option options[MOST_OPTIONS];
    const char *summary;
    const char *help; // The help may be NULL.
    const char *example;
    // The table takes the command's name; a filter sets its own table in `start`.
    struct table table;
    bool works_without_target;
    unsigned also_reads;                      // This has bits of enum other_input.
    const struct recorded_form *on_recording; // With this, it reads recordings in a way of its own.
    bool runs_process;   // The command may run a process, although it also works without a target.
    bool begins_at_exec; // As the first command after --run, it takes the program from its exec on.
    bool changes_target; // The command opens another target, or closes this one.
    // The command goes on to its end when no more rows are wanted, since its note needs them all.
    bool concludes;
    bool keeps_note;       // The note of the stage before holds for this one's rows too.
    enum pause_need pause; // The command needs this pause of a live process; a filter needs none.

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

// A call is one use of a command, as a stage of a pipeline.
struct call {
    struct session *session;
    struct program *program;
    const struct command *command;
    words words;            // The command's name and options are not among the words.
    const char *expression; // Only a command with OPERAND_EXPRESSION has an expression.
    const char *option_values[MOST_OPTIONS];
    void *state;
    struct arena arena;

    const struct table *input;    // The input is NULL in the first stage.
    struct table table;           // The table may be changed until the first row.
    struct selected_frame *frame; // call_frame() in selection.h finds the frame.
    const struct thread *own_thread;
    struct partial partial;
    // The note is a closing line for people, shown if all later stages keep it. One that warns is
    // never lost: after any other stage it goes to standard error.
    struct text note;
    bool note_warns;

    struct pipeline *pipeline;
    struct call *previous;
    struct call *next;
    bool started;
    bool has_emitted;
    bool is_unheard; // The next stage wants no more rows.
    uint64_t rows;   // The call has emitted this many rows.
};

// This adds a column at the end of the call's table, before its first row.
struct error *call_add_column(struct call *call, struct column column) MUST_CHECK;

// This passes a row on. ERROR_STOP means that no more are wanted, and is returned like any error.
struct error *emit_row(struct call *call, const struct cell *cells) MUST_CHECK;

// This is used as in `emit(call, string_row, .size = cell_size(n))`, where DEFINE_ROW has defined
// that row. Cells that are left out are unknown.
#define emit(call, row, ...) emit_row(call, (const struct row){__VA_ARGS__}.cells)

// The result is where a secondary table, one with a dotted name, goes past any pipeline. It is NULL
// if such a table is not wanted, as in CSV.
struct output *call_secondary_output(const struct call *call);

// This says whether the call's rows go straight to text output, and to no stage, script or
// variable.
bool call_is_read_by_people(const struct call *call);

// This says whether the reader has fallen so far behind that a process should no longer be traced
// for it.
bool call_output_is_congested(const struct call *call);

// A group is the commands that help and the manuals describe under one title.
struct command_group {
    const char *title;
    const struct command *const *commands; // The list ends with NULL.
};

// The list ends with a NULL title. repl/commands/groups.c defines it.
extern const struct command_group command_groups[];

#define each_command(command)                                                                      \
    for (const struct command_group *group_ = command_groups; group_->title; group_++)             \
        for (const struct command *const *command = group_->commands; *command; command++)

// The search ignores case. The result is NULL if no built-in command has the name.
const struct command *command_find(const char *name);

// A command that a script has defined comes first, so that no later built-in one can take its
// place.
const struct command *session_find_command(const struct session *session, const char *name);

// This makes the error for a name that is no command, and suggests the nearest one.
struct error *command_not_found(const char *name) MUST_CHECK;

// This appends the usage, as in "stack [N] [--all]".
void command_append_usage(const struct command *command, struct text *text);
