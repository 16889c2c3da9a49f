// Stepping a live process from collection to collection, for `gc next` and `gc finish`.
#pragma once

#include "repl/language/command.h"

// Runs a paused process to the start of the next collection, or the end of this one, and holds it.
struct error *run_to_collection(struct call *call, bool to_end) MUST_CHECK;
