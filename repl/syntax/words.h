// This file splits command lines into statements, the stages of a pipeline, and words. Quotes,
// parentheses and braces keep their contents together at every level.
#pragma once

#include "core/base/map.h"
#include "core/base/text.h"
#include "core/base/vector.h"

typedef VECTOR(const char *) strings;

struct statement {
    strings stages;
    const char *shell; // This is what follows "| !", or NULL if nothing does.
};

// This takes the next statement off the source, up to a ";" or a line's end. The statement has no
// stages if it is empty or a comment. The caller deinitialises the stages.
struct error *next_statement(const char **source, struct arena *arena, struct statement *statement)
    MUST_CHECK;

// The result is how many brackets of a block are open after these lines, given how many were before
// them. While any is, the block goes on in the next line. The result is 0 if a quote is not closed,
// which no later line mends.
size_t block_depth_after(const char *lines, size_t depth);

static inline bool has_open_block(const char *source)
{
    return block_depth_after(source, 0) > 0;
}

// The result is the text inside, if the string is one pair of these brackets and its contents, and
// otherwise NULL.
const char *inside_brackets(const char *string, char open, struct arena *arena);

struct word {
    const char *text; // The text is without its quotes, and has a leading $NAME expanded.
    const char *raw;  // This is the word as it was typed.
    const char *rest; // This is the rest of the stage, from this word on.
};

typedef VECTOR(struct word) words;

// `variables` holds session_variables by name; if it is NULL, a $NAME stays as it is.
struct error *split_words(const char *stage, const struct map *variables, struct arena *arena,
                          words *result) MUST_CHECK;

// The result is the length of the "$NAME" that the string begins with, or 0 if it begins with none.
size_t variable_reference_length(const char *string);

// This appends a word that reads back as the value, in quotes if it needs them.
void text_append_word(struct text *text, const char *value);
