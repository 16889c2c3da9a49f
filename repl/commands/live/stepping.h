// This file steps a live process from collection to collection, for `gc next` and `gc finish`.
#pragma once

#include "repl/language/command.h"

// This runs a paused process to the start of the next collection, or to the end of the current one,
// and holds it there.
struct error *run_to_collection(struct call *call, bool to_end) MUST_CHECK;
