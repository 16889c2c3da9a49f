// This file applies a habit's table of options to the words that were typed.
#pragma once

#include "repl/dialects/habit.h"

// This leaves only the operands in `translation->operands`. An option of coredig's own is passed
// on, and any other that the table lacks is refused.
struct error *habit_apply_options(struct translation *translation) MUST_CHECK;
