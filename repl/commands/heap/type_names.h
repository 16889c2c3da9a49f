// This file tells a mistyped name from that of a type which merely has no objects.
#pragma once

#include "repl/language/command.h"

// If the program has no type that matches, this fails with ERROR_NOT_FOUND and suggests the nearest
// name.
struct error *require_known_type(struct program *program, const char *glob) MUST_CHECK;
