// This file pauses a process at a moment when its heap can be walked.
#pragma once

#include "core/trace/process.h"

// This lets a collection or an allocation finish first, if it does so within a minute. It sets
// `had_to_run` if a process that was already paused was let run for that.
struct error *process_pause_at_rest(struct program *program, bool *had_to_run) MUST_CHECK;
