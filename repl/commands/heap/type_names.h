// Tells a mistyped name from that of a type which has no objects now.
#pragma once

#include "repl/language/command.h"

// Fails with ERROR_NOT_FOUND, and the nearest name, if the program has no type that matches.
struct error *require_known_type(struct program *program, const char *glob) MUST_CHECK;
