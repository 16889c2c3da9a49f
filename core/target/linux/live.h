// A running process as a target. Reading it neither pauses nor traces it, so what is read can
// change at any moment; core/trace/ holds it still and fills in its threads.
#pragma once

#include "core/target/target.h"

struct error *live_target_open(uint64_t pid, struct target **result) MUST_CHECK;

// Reads the mappings again. Says whether the process now runs other code: a library came or went,
// or it called exec.
struct error *live_target_refresh(struct target *target, bool *code_changed) MUST_CHECK;

// While memory that is being read is known to hold still, small reads on this thread come from a
// cache. Each call empties it.
void live_target_set_steady(struct target *target, bool steady);

// Reads until memory is missing, and returns the bytes read.
size_t live_target_copy(const struct target *target, uint64_t address, size_t size, void *buffer);
