// A habit is a command of another tool, with what it means here. Each of its options is obeyed or
// refused, and none is dropped. This folder alone knows those tools' names and arguments.
#pragma once

#include "repl/session/session.h"
#include "repl/syntax/words.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OPTIONS(...) ((const struct habit_option[]){__VA_ARGS__, {0}})

// A row with this name takes the next word that is no option, as its value.
#define AN_OPERAND NAMES("")

// A row with this value takes whatever follows the option.
#define ANY_VALUE NAMES("")

// Rows are tried in their order, and each word goes to the first row that takes it. In `adds` and
// `filter`, {} stands for the value as it was typed, {hex} for the value as an address, and {text}
// for its text within double quotes.
struct habit_option {
    const char *const *names;
    const char *const *values; // The option takes one of these values, or none if this is NULL.
    const char *with;          // The row applies only beside this flag, and takes that too.
    const char *meaning;       // This replaces the habit's. Two that do so cannot be combined.
    const char *adds;          // These arguments go to the meaning's first command.
    const char *filter;        // This stage follows that command.
    const char *caveat;        // This replaces the habit's.
    const char *instead;       // The option is refused, and this says what to use.
    bool is_always_so;         // The option asks for what coredig does anyway.
    bool is_part_of_type_name; // Tab completes the value as that.
};

struct habit;

// A translation is a habit on its way to becoming a pipeline.
struct translation {
    struct session *session;
    struct arena *arena;
    const struct habit *habit;
    const char *name;
    const char *rest; // This is all that follows the name.
    words operands;   // No option has taken these words.

    const char *meaning;
    const char *caveat;
    struct text arguments;
    struct text added; // The options add these arguments, which follow the operands.
    strings filters;
    const char *other_stage; // If this is set, it is translated in the habit's place.
};

struct habit {
    const char *const *names;
    const char *meaning; // The meaning is a pipeline, whose first command gets the arguments.
    const struct habit_option *options;

    // This function appends the operands. It is NULL if they are the same in both dialects.
    struct error *(*translate)(struct translation *translation);
    bool is_verbatim; // Every word is an operand, since an expression may begin with a dash.

    const char *caveat;  // This warning says how the meaning differs from the other tool's.
    const char *instead; // The habit is refused, and this says what to use.
    const char *reply;   // There is nothing to do, and this says why.
};

// Each table ends with a row without names.
extern const struct habit sos_habits[];
extern const struct habit windbg_habits[];
extern const struct habit gdb_habits[];
extern const struct habit jcmd_habits[];
extern const struct habit *const dialects[]; // The list ends with NULL.

#define each_name(name, names) for (const char *const *name = (names); *name; name++)

#define each_habit(each)                                                                           \
    for (const struct habit *const *dialect_ = dialects; *dialect_; dialect_++)                    \
        for (const struct habit *each = *dialect_; each->names; each++)

#define each_habit_option(option, habit)                                                           \
    for (const struct habit_option *option = (habit)->options; option && option->names; option++)

// This finds the habit with the longest name that the stage begins with, whatever its case. The
// result is NULL if there is none.
const struct habit *habit_find(const char *stage, const char **name);

bool names_include(const char *const *names, const char *word);

// This makes the error for a word that is not obeyed. `instead` is NULL if the word is unknown.
struct error *translation_refuse(const struct translation *translation, const char *word,
                                 const char *instead) MUST_CHECK;

// The functions below serve as `translate` in several dialects.

// The habit is a prefix, as `sos` is, and what follows it is the command.
struct error *translate_prefix(struct translation *translation) MUST_CHECK;

// The operands are an address, which may be a sum with spaces in it, and then a count.
struct error *translate_range(struct translation *translation) MUST_CHECK;

// This appends the thread at a position, in a form that cannot be taken for another thread's id.
void append_thread_at(const struct translation *translation, const char *position,
                      struct text *text);
