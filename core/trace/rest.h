// This file pauses a process at a moment when its heap can be walked.
#pragma once

#include "core/trace/process.h"

// This lets a collection or an allocation finish first, if it does so within a minute. It sets
// `had_to_run` if a process that was already paused was let run for that.
struct error *process_pause_at_rest(struct program *program, bool *had_to_run) MUST_CHECK;

// These two are for a caller that keeps tracing the process, and so must run it to its rest itself.
// The first may be asked while the process runs.
bool process_is_collecting(struct program *program);

// A zeroed record is for the first try.
struct rest_tries {
    unsigned retries;
    unsigned walks;
};

// This sets the paused program's `is_at_rest` if it is, or if further tries would be in vain.
struct error *process_check_rest(struct program *program, struct rest_tries *tries) MUST_CHECK;
