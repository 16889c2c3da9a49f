// Runs one statement: its stages, joined by rows, into a renderer, a shell command or a variable.
#pragma once

#include "repl/command.h"

// If `captured` is not NULL nothing is shown, and the statement must yield exactly one value, whose
// text is kept in the session.
struct error *pipeline_run(struct session *session, const struct statement *statement,
                           struct cell *captured) MUST_CHECK;
