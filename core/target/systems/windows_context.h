// These functions read the registers that Windows saves, in a dump or for an exception's handlers.
#pragma once

#include "core/target/target.h"

// The result is false if the CONTEXT does not say where the thread is.
bool context_read(const struct arch *arch, struct bytes context, struct registers *registers);

// This is `find_exception` of struct system.
bool context_find_exception(struct target *target, uint64_t start, struct thread *raiser);
