// The overview says what a target is, in a few lines, from what can be read at once.
#pragma once

#include "repl/session/session.h"

// This shows, for the prompt, the runtime, the heap, why the target stopped, and what to type next.
struct error *overview_show(struct session *session) MUST_CHECK;

// This appends a line for each thing that the dump or its files lack, with the remedy.
struct error *overview_list_lacks(struct program *program, struct text *lines) MUST_CHECK;
