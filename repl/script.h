// Runs commands from a string, a file or a stream, in order, until one fails.
#pragma once

#include "repl/session.h"

struct error *script_run_text(struct session *session, const char *source) MUST_CHECK;

// Errors begin with the name and the line.
struct error *script_run_file(struct session *session, const char *path) MUST_CHECK;
struct error *script_run_stream(struct session *session, FILE *stream, const char *name) MUST_CHECK;
