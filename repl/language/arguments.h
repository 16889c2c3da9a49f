// This file reads a call's words and options as numbers, addresses, columns and expressions.
#pragma once

#include "repl/language/command.h"

// This sorts what follows the command's name into options and words.
struct error *call_parse(struct call *call, const char *arguments) MUST_CHECK;

// The error has the message, followed by the command's usage.
struct error *call_misused(const struct call *call, const char *format, ...) PRINTF_LIKE(2, 3)
    MUST_CHECK;

// The result is the option's value, "" for a flag, or NULL if the option was not given.
const char *call_option(const struct call *call, const char *name);

// The result is NULL if there are not so many words.
const char *call_word(const struct call *call, size_t position);

// These leave the number alone if the option or word was not given.
struct error *call_option_number(const struct call *call, const char *name, uint64_t *number)
    MUST_CHECK;
struct error *call_word_number(const struct call *call, size_t position, uint64_t *number)
    MUST_CHECK;

// This gives a word as an expression: as it was typed, unless all of it was quoted.
const char *word_expression(const struct word *word);

// A pointer or reference gives its value, and any other variable its own address.
struct error *call_address(struct call *call, const char *source, uint64_t *address) MUST_CHECK;

// This finds a column of the call's input, or fails with an error that lists them.
struct error *call_input_column(const struct call *call, const char *name, size_t *position)
    MUST_CHECK;

// The scope has the session's variables, and the selected frame's locals and registers.
struct expr_scope call_scope(struct call *call);
struct error *call_evaluate(struct call *call, const char *source, struct value *value) MUST_CHECK;

// This says whether the process has ended, but the expression needs nothing of it, as `$count < 10`
// does not.
bool call_outlives_process(const struct call *call, const char *source);

struct error *call_thread(const struct call *call, const struct thread **thread) MUST_CHECK;
