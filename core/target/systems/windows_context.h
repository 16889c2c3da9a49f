// These functions read the registers that Windows saves, in a dump or for an exception's handlers.
#pragma once

#include "core/target/system.h"

// The result is false if the CONTEXT does not say where the thread is.
bool context_read(const struct arch *arch, struct bytes context, struct registers *registers);

// This is `find_exception` of struct system.
bool context_find_exception(struct target *target, uint64_t start, struct thread *raiser);

// This is `read_signal_frame` of struct system. The context is what KiUserExceptionDispatcher has
// on top of its stack.
struct error *context_read_dispatched(struct target *target, uint64_t context,
                                      struct signal_frame *frame) MUST_CHECK;
