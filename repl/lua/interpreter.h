// This engine runs Lua scripts. A session has one interpreter, made on first use, so scripts share
// their globals, and the commands that they define last for the session.
#pragma once

#include "repl/language/command.h"

extern const struct script_engine lua_engine;
