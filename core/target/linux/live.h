// This file makes a target of a running process. Reading neither pauses nor traces the process, so
// what is read can change at any moment; core/trace/ holds it still and fills in its threads.
#pragma once

#include "core/target/target.h"

struct error *live_target_open(uint64_t pid, struct target **result) MUST_CHECK;

// This reads the mappings again, and says whether the process runs other code than before: a
// library came or went, or the process called exec.
struct error *live_target_refresh(struct target *target, bool *code_changed) MUST_CHECK;

// The caller sets `steady` while the memory that it reads is known to hold still. Small reads on
// the calling thread then come from a cache, which each call of this function empties.
void live_target_set_steady(struct target *target, bool steady);

// This reads until memory is missing, and returns the number of bytes read.
size_t live_target_copy(const struct target *target, uint64_t address, size_t size, void *buffer);
