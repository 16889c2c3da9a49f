// A pipeline runs one statement: its stages, joined by rows, into a renderer, a shell command or a
// variable.
#pragma once

#include "repl/language/command.h"

enum {
    DEEPEST_NESTING = 32 // Scripts and blocks may nest this deep.
};

// A sink takes the rows that would have been shown.
struct row_sink {
    struct error *(*take)(void *context, const struct table *table, const struct cell *cells);
    void *context;
    struct text *note; // This gets the closing line, or what is said of no rows. It may be NULL.
};

// The sink may be NULL.
struct error *pipeline_run(struct session *session, const struct statement *statement,
                           const struct row_sink *sink) MUST_CHECK;

// The source must be one statement.
struct error *pipeline_run_text(struct session *session, const char *source,
                                const struct row_sink *sink) MUST_CHECK;
