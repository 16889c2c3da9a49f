// This file writes a frame's variables as lines of text, for the options of `stack` that ask for
// them.
#pragma once

#include "core/threads/census.h"
#include "repl/language/command.h"

// This appends nothing unless the call has --arguments or --locals.
struct error *call_append_variables(struct call *call, const struct any_thread *thread,
                                    uint64_t position, struct text *lines) MUST_CHECK;
