// This file runs commands from a string, a file or a stream, in order, until one fails.
#pragma once

#include "repl/language/command.h"

struct error *script_run_text(struct session *session, const char *source) MUST_CHECK;

// This runs a command file, a Lua script or a shipped inspection. What Lua emits are the call's
// rows.
struct error *script_run_file(struct call *call, const char *path) MUST_CHECK;

// This runs the file as the command `source` does.
struct error *script_source(struct session *session, const char *path) MUST_CHECK;

// Errors begin with the name and the line, as do those of a command file.
struct error *script_run_stream(struct session *session, FILE *stream, const char *name) MUST_CHECK;

// This is like script_run_text(), for an argument that may have come from a file:
// `-e "$(cat FILE)"`.
struct error *script_run_argument(struct session *session, const char *argument) MUST_CHECK;
