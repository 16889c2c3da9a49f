// Lua scripts. A session has one interpreter, made on first use, so scripts share their globals and
// the commands that they define last.
#pragma once

#include "repl/language/command.h"

// The rows that the script emits are the call's. `name` is for messages; if it is a file's, modules
// are also looked for in that folder.
struct error *interpreter_run(struct call *call, const char *name, struct bytes source) MUST_CHECK;

void interpreter_destroy(struct interpreter *interpreter);
